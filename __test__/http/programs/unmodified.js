'use strict'
// A program that knows only Node's modules. `style` chooses how it makes its server.

const http = require('node:http')
const { createServer: createSecureServer } = require('node:https')
const { given, tell } = require('../../support/program')
const { sayWhoServes: handler } = require('../../support/step-aside')

const { style, identity } = given()
const server = {
  createServer: () => http.createServer(handler),
  Server: () => http.Server(handler),
  https: () => createSecureServer(identity, handler),
  sigalgs: () => createSecureServer({ ...identity, sigalgs: 'ECDSA+SHA256' }, handler),
}[style]()

server.listen(0, '127.0.0.1', () => tell('listening', { port: server.address().port }))

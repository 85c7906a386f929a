'use strict'
// A program that knows only Node's modules. `style` chooses how it makes its server.

const http = require('node:http')
const { createServer: createSecureServer } = require('node:https')
const tls = require('node:tls')
const { given, tell } = require('../../support/program')

const { style, identity } = given()
const handler = (_, res) => res.end(server.stats ? 'engine' : 'node')
const server = {
  createServer: () => http.createServer(handler),
  Server: () => http.Server(handler),
  https: () => createSecureServer(identity, handler),
  SNICallback: () =>
    createSecureServer(
      { ...identity, SNICallback: (_, done) => done(null, tls.createSecureContext(identity)) },
      handler,
    ),
}[style]()

server.listen(0, '127.0.0.1', () => tell('listening', { port: server.address().port }))

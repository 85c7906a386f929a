'use strict'
// The entry `unode-rs/https`: node:https with its server side on the engine. The client side is Node's.

require('../core/refuse-bundle')
const https = require('node:https')
// A missing addon is an error here, where the engine was asked for by name.
require('../core/server')
const { passOn } = require('../http/pass-on')
const { Server } = require('../http/secure-server')

/**
 * @param {object | import('node:http').RequestListener} [options]
 * @param {import('node:http').RequestListener} [listener]
 */
function createServer(options, listener) {
  return new Server(options, listener)
}

// Spelt out, so that ES modules can import them by name. What is undefined here gets its value below.
const passedOn = undefined
module.exports = { createServer, Server, Agent: passedOn, get: passedOn, globalAgent: passedOn, request: passedOn }
passOn(module.exports, https)

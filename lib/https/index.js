'use strict'
// The entry `unode-rs/https`: node:https with its server side on the engine. The client side is Node's.

const { Agent, get, globalAgent, request } = require('node:https')
const { Server } = require('../http/secure-server')

/**
 * @param {object | import('node:http').RequestListener} [options]
 * @param {import('node:http').RequestListener} [listener]
 */
function createServer(options, listener) {
  return new Server(options, listener)
}

module.exports = { createServer, Server, Agent, get, globalAgent, request }

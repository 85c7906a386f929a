'use strict'
// The Server class of `unode-rs/https`: Node's, with its TLS options handed to the engine.

const https = require('node:https')
const { noteContexts } = require('../core/tls/secure-contexts')
const { nodeClassOf, serverClass } = require('./server')

noteContexts()

/** A server has none while Node constructs it. @type {WeakMap<object, import('./secure-state').SecureState>} */
const states = new WeakMap()
const node = nodeClassOf(https.Server).prototype

const Server = serverClass(https.Server, (server, options) => {
  const { SecureState } = require('./secure-state')
  states.set(server, new SecureState(server, options, node))
})

const { listen } = Server.prototype

/** @type {ThisType<import('./server').EngineServer> & Record<string, Function>} */
const methods = {
  /** @param {any[]} args */
  listen(...args) {
    if (!this.listening) states.get(this)?.beforeListen()
    return listen.apply(this, args)
  },

  /** @param {import('node:tls').SecureContextOptions} [options] without any, the engine reads its files again */
  setSecureContext(options = {}) {
    const state = Object(options) === options && states.get(this)
    return state ? state.setSecureContext(options) : node.setSecureContext.call(this, options)
  },

  /** @param {Buffer} keys */
  setTicketKeys(keys) {
    const state = states.get(this)
    return state ? state.setTicketKeys(keys) : node.setTicketKeys.call(this, keys)
  },

  /**
   * @param {string} name
   * @param {object} context
   */
  addContext(name, context) {
    const state = states.get(this)
    return state ? state.addContext(name, context) : node.addContext.call(this, name, context)
  },
}
Object.assign(Server.prototype, methods)

module.exports = { Server }

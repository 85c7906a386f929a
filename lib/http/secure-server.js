'use strict'
// The Server class of `unode-rs/https`: Node's, with its TLS options handed to the engine.

const https = require('node:https')
const { tlsFromNode } = require('../core/tls/options')
const { attachEngine, kState, nodeClassOf, serverClass } = require('./server')

const NodeServer = nodeClassOf(https.Server)
const NODE_HANDSHAKE_TIMEOUT = 120_000

const Server = serverClass(NodeServer, (server, options) => {
  const { engine } = options
  // Node has put a list in the wire's form, where each name follows its length.
  const http2 = options.ALPNProtocols && !server.ALPNProtocols.includes('\x02h2') ? false : undefined
  const tls = { handshakeTimeout: NODE_HANDSHAKE_TIMEOUT, ...tlsFromNode(options), ...engine?.tls }
  attachEngine(server, { ...options, engine: { http2, ...engine, tls } })
})

/**
 * Node's constructor calls this too, before there is an engine.
 * @this {import('./server').EngineServer}
 * @param {import('node:tls').SecureContextOptions} [options] without any, the engine reads its files again
 */
Server.prototype.setSecureContext = function setSecureContext(options = {}) {
  const engine = this[kState]?.engine
  engine?.setSecureContext(tlsFromNode(options))
  if (!engine || options.cert) NodeServer.prototype.setSecureContext.call(this, options)
}

/**
 * @this {import('./server').EngineServer}
 * @param {string} hostname
 * @param {import('node:tls').SecureContextOptions} context
 */
Server.prototype.addContext = function addContext(hostname, context) {
  if (!this[kState]) return NodeServer.prototype.addContext.call(this, hostname, context)
  const { engine } = this[kState]
  const { key, cert, ca, passphrase } = tlsFromNode(Object(context).context ? { secureContext: context } : context)
  engine.setSecureContext({ sni: { ...engine.settings.tls.sni, [hostname]: { key, cert, ca, passphrase } } })
  NodeServer.prototype.addContext.call(this, hostname, context)
}

module.exports = { Server }

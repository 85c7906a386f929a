'use strict'
// The preload `unode-rs/register`: from here on, node:http and node:https make their servers on the engine.
// It loads no addon, since most processes that inherit it make no server. Loading it again replaces it.

const http = require('node:http')
const https = require('node:https')
const { syncBuiltinESMExports } = require('node:module')
const { messageOf } = require('../core/errors')
const { tlsFromNode } = require('../core/tls/options')
const { Server: SecureServer } = require('../http/secure-server')
const { Server, createServer, nodeClassOf } = require('../http/server')

const NodeSecureServer = nodeClassOf(https.Server)

/**
 * An application that was not written for the engine keeps working with TLS options that only Node has.
 * @param {any} [options]
 * @param {http.RequestListener} [listener]
 */
function createSecureServer(options, listener) {
  try {
    tlsFromNode(Object(options))
  } catch (error) {
    const message = `This HTTPS server stays on Node's own engine. ${messageOf(error)}`
    process.emitWarning(message, { code: 'UNODE_LEFT_ON_NODE' })
    return new NodeSecureServer(options, listener)
  }
  return new SecureServer(options, listener)
}

Object.assign(http, { createServer, Server })
Object.assign(https, { createServer: createSecureServer, Server: SecureServer })
syncBuiltinESMExports()

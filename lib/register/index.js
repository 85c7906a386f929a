'use strict'
// The preload `unode-rs/register`: from here on, node:http and node:https make their servers on the engine.

const http = require('node:http')
const https = require('node:https')
const { syncBuiltinESMExports } = require('node:module')
const { messageOf } = require('../core/errors')
const { tlsFromNode } = require('../core/tls/options')
const ours = { http: require('../http'), https: require('../https') }

const NodeSecureServer = https.Server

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
  return ours.https.createServer(options, listener)
}

Object.assign(http, { createServer: ours.http.createServer, Server: ours.http.Server })
Object.assign(https, { createServer: createSecureServer, Server: ours.https.Server })
syncBuiltinESMExports()

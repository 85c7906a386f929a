'use strict'
// The preload `unode-rs/register`: from here on, node:http and node:https make their servers on the engine.
// It loads no addon, since most processes that inherit it make no server. Loading it again replaces it.

require('../core/refuse-bundle')
const http = require('node:http')
const https = require('node:https')
const { syncBuiltinESMExports } = require('node:module')
const { preset } = require('../core/preset')
const { parseFlags } = require('./flags')

function replaceServers() {
  const { Server: SecureServer } = require('../http/secure-server')
  const { Server, createServer } = require('../http/server')

  /**
   * @param {any} [options]
   * @param {http.RequestListener} [listener]
   */
  function createSecureServer(options, listener) {
    return new SecureServer(options, listener)
  }

  Object.assign(http, { createServer, Server })
  Object.assign(https, { createServer: createSecureServer, Server: SecureServer })
  syncBuiltinESMExports()
}

const { off, express, ...options } = parseFlags(process.env.UNODE_OPTIONS ?? '')
if (!off) {
  Object.assign(preset, options)
  replaceServers()
  if (express) require('./express').accelerateEveryExpress()
}

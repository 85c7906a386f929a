'use strict'
// The entry `unode-rs/http`: node:http with its server side on the engine. The client side is Node's.

require('../core/refuse-bundle')
const http = require('node:http')
// A missing addon is an error here, where the engine was asked for by name.
require('../core/server')
const { passOn } = require('./pass-on')
const { Server, createServer } = require('./server')

const { Agent, ClientRequest, IncomingMessage, METHODS, OutgoingMessage, STATUS_CODES, ServerResponse } = http

// Spelt out, so that ES modules can import them by name. What is undefined here gets its value below.
const passedOn = undefined
module.exports = {
  createServer,
  Server,
  Agent,
  ClientRequest,
  IncomingMessage,
  METHODS,
  OutgoingMessage,
  STATUS_CODES,
  ServerResponse,
  CloseEvent: passedOn,
  MessageEvent: passedOn,
  WebSocket: passedOn,
  get: passedOn,
  globalAgent: passedOn,
  maxHeaderSize: passedOn,
  request: passedOn,
  setGlobalProxyFromEnv: passedOn,
  setMaxIdleHTTPParsers: passedOn,
  validateHeaderName: passedOn,
  validateHeaderValue: passedOn,
}
passOn(module.exports, http)

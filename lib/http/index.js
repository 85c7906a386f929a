'use strict'
// The entry `unode-rs/http`: node:http with its server side on the engine. The client side is Node's.

const http = require('node:http')
const { Server } = require('./server')

/**
 * @param {object | http.RequestListener} [options]
 * @param {http.RequestListener} [listener]
 */
function createServer(options, listener) {
  return new Server(options, listener)
}

const { Agent, ClientRequest, IncomingMessage, METHODS, OutgoingMessage, STATUS_CODES, ServerResponse } = http
const { get, globalAgent, maxHeaderSize, request, setMaxIdleHTTPParsers, validateHeaderName, validateHeaderValue } =
  http

// Spelt out, so that ES modules can import them by name.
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
  get,
  globalAgent,
  maxHeaderSize,
  request,
  setMaxIdleHTTPParsers,
  validateHeaderName,
  validateHeaderValue,
}

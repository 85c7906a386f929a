'use strict'
// What this entry knows of node:http beyond its documentation.
//
// Requests and responses are Node's own objects, so that Express may swap their prototypes and
// every public method behaves as in the running version of Node. Only the private methods through
// which they reach a socket are replaced, on each object. Their private fields are named here.

const { IncomingMessage, OutgoingMessage } = require('node:http')
const { codedError } = require('./errors')

/**
 * @typedef {import('node:http').IncomingMessage & Record<string | symbol, any>} Request
 * @typedef {Omit<import('node:http').ServerResponse, 'socket' | 'req'> & Record<string | symbol, any>} Response
 */

const samples = [new OutgoingMessage(), new IncomingMessage(/** @type {any} */ (null)), IncomingMessage.prototype]
const symbols = samples.flatMap(Object.getOwnPropertySymbols)

/** @param {string} name */
const optional = (name) => symbols.find((symbol) => symbol.description === name)

/** @param {string} name */
function required(name) {
  const symbol = optional(name)
  if (symbol) return symbol
  const message = `unode-rs/http does not know the node:http of Node ${process.version}, which has no ${name}`
  throw codedError('UNODE_UNSUPPORTED_NODE', message)
}

/**
 * Node's own method, or `null` if a monitoring agent has wrapped it already and must see each call.
 * @param {'setHeader' | 'getHeader' | 'end'} name
 */
function unwrapped(name) {
  const method = OutgoingMessage.prototype[name]
  return /this\[k(OutHeaders|Corked)\]/.test(Function.prototype.toString.call(method)) ? method : null
}

/**
 * An error with one of Node's codes, for a failure that Node would report itself.
 * @param {string} code
 * @param {string} message
 * @param {ErrorConstructor} [type]
 */
function nodeError(code, message, type = Error) {
  const error = Object.assign(new type(message), { code })
  Error.captureStackTrace(error, nodeError)
  return error
}

/**
 * On `listening`, Node starts a timer for the sockets that it serves itself, and the timer holds the server.
 * @param {any} server
 */
function stopConnectionsCheck(server) {
  const isTimer = (/** @type {symbol} */ { description = '' }) => description.endsWith('connectionsCheckingInterval')
  for (const symbol of Object.getOwnPropertySymbols(server).filter(isTimer)) clearInterval(server[symbol])
}

module.exports = {
  kOutHeaders: required('kOutHeaders'),
  kNeedDrain: required('kNeedDrain'),
  kHeaders: required('kHeaders'),
  kHeadersCount: required('kHeadersCount'),
  kWritableFinished: optional('kWritableFinished'),
  kAbortController: optional('kAbortController'),
  kDetachAbortSignal: optional('kDetachAbortSignal'),
  unwrapped,
  nodeError,
  stopConnectionsCheck,
}

'use strict'
// What this entry knows of node:http beyond its documentation.
//
// Requests and responses are Node's own objects, so that Express may swap their prototypes and
// every public method behaves as in the running version of Node. Only the private methods through
// which they reach a socket are replaced, on each object. Their private fields are named here.

const { IncomingMessage, OutgoingMessage } = require('node:http')
const { codedError } = require('../core/errors')

/**
 * @typedef {import('node:http').IncomingMessage & Record<string | symbol, any>} Request
 * @typedef {Omit<import('node:http').ServerResponse, 'socket' | 'req'> & Record<string | symbol, any>} Response
 */

const symbols = [new OutgoingMessage(), new IncomingMessage(/** @type {any} */ (null))].flatMap(
  Object.getOwnPropertySymbols,
)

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

module.exports = {
  kOutHeaders: required('kOutHeaders'),
  kNeedDrain: required('kNeedDrain'),
  kHeaders: required('kHeaders'),
  kHeadersCount: required('kHeadersCount'),
  kWritableFinished: optional('kWritableFinished'),
  nodeError,
}

'use strict'
// Ties one of Node's ServerResponse objects to an exchange. The methods here are the object's own
// properties, which a change of prototype leaves in place.

const { ServerResponse } = require('node:http')
const { kFinish, kHeader, kHeaderSent, kSend, kStoreHeader, kWriteRaw } = require('../core/node-internals')
const { nextTick } = require('../core/timers')
const { getHeader, setHeader } = require('./header-table')
const { end } = require('./quick-end')
const { Reply, kReply } = require('./reply')
const { startBody } = require('./request')
const { attachStream } = require('./stream-socket')

const CONTINUE = 'HTTP/1.1 100 Continue\r\n\r\n'
/** @type {Record<string, any>} */
const nodeMethods = ServerResponse.prototype

/**
 * @typedef {import('../core/node-internals').Request} Request
 * @typedef {import('../core/node-internals').Response} Response
 * @typedef {import('./reply').Callback} Callback
 */

/**
 * @param {Response} res
 * @param {Request} req
 * @param {import('../core/exchange/exchange').Exchange} exchange
 * @param {import('./connection').HttpConnection} connection
 */
function attachResponse(res, req, exchange, connection) {
  const reply = new Reply(exchange, req, res, connection)
  exchange.observer = reply
  res[kReply] = reply
  res.socket = connection.socket
  res[kStoreHeader] = storeHeader
  res[kSend] = send
  res[kWriteRaw] = writeRaw
  res[kFinish] = finish
  res.setHeader = setHeader
  res.getHeader = getHeader
  res.end = /** @type {any} */ (end)
  if (req.httpVersionMajor > 1) attachStream(reply)
  return reply
}

/**
 * @this {Response}
 * @param {string} statusLine
 * @param {unknown} headers
 */
function storeHeader(statusLine, headers) {
  this[kHeader] = statusLine + this[kReply].storeHead(headers)
}

/**
 * @this {Response}
 * @param {string | Uint8Array} data
 * @param {BufferEncoding | null} [encoding]
 * @param {Callback | null} [callback]
 */
function send(data, encoding, callback) {
  const needsEncoding = encoding && encoding !== 'utf8' && typeof data === 'string' && data !== ''
  this[kHeaderSent] = true
  return this[kReply].send(needsEncoding ? Buffer.from(data, encoding) : data, callback)
}

/**
 * Only interim responses come this way, each as a whole head.
 * @this {Response}
 * @param {string} head
 * @param {BufferEncoding | Callback} [encoding]
 * @param {Callback} [callback]
 */
function writeRaw(head, encoding, callback) {
  /** @type {Reply} */
  const { exchange, req, connection } = this[kReply]
  if (exchange.ended) return false
  // An HTTP/1.0 client would take it for the reply.
  if (!exchange.started && exchange.version === '1.1') connection.writeAside(Buffer.from(head, 'latin1'))
  if (head === CONTINUE && exchange.expectsContinue) startBody(req)
  const done = typeof encoding === 'function' ? encoding : callback
  if (typeof done === 'function') nextTick(done)
  return true
}

/** @this {Response} */
function finish() {
  this[kReply].end()
  nodeMethods[kFinish].call(this)
}

module.exports = { attachResponse }

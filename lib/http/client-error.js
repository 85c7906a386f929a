'use strict'
// Requests that cannot be served: the `clientError` event with Node's codes, and Node's answer
// when nobody listens.

const { STATUS_CODES } = require('node:http')
const { CloseCause } = require('../core/exchange/records')
const { kHeaderSent, kHttpMessage } = require('../core/node-internals')
const { clearTimeout, setTimeout } = require('../core/timers')
const { nodeError } = require('./node-error')

/** How long a `clientError` listener may leave the socket open. */
const PATIENCE = 30_000

/** By a word of hyper's message. @type {[RegExp, string][]} */
const PARSE_CODES = [
  [/method/, 'HPE_INVALID_METHOD'],
  [/version/, 'HPE_INVALID_VERSION'],
  [/URI/, 'HPE_INVALID_URL'],
  [/content-length/, 'HPE_INVALID_CONTENT_LENGTH'],
  [/transfer-encoding/, 'HPE_INVALID_TRANSFER_ENCODING'],
]

/** @type {Record<string, number>} */
const STATUS_BY_CODE = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 }

/**
 * @param {number} cause one of `CloseCause`
 * @param {string} reason
 */
function parseError(cause, reason) {
  if (cause === CloseCause.HEAD_TIMEOUT) return nodeError('ERR_HTTP_REQUEST_TIMEOUT', 'Request timeout')
  const code =
    cause === CloseCause.HEAD_TOO_LARGE
      ? 'HPE_HEADER_OVERFLOW'
      : (PARSE_CODES.find(([word]) => word.test(reason))?.[1] ?? 'HPE_INVALID_HEADER_TOKEN')
  return Object.assign(nodeError(code, `Parse Error: ${reason}`), { reason })
}

/**
 * @param {import('./connection').HttpConnection} connection
 * @param {Error & { code: string }} error
 */
function reportClientError(connection, error) {
  /** @type {import('./socket').Socket & Record<string, any>} */
  const socket = connection.socket
  connection.hasFailed = true
  const deadline = setTimeout(() => socket.destroy(), PATIENCE).unref()
  socket.once('close', () => clearTimeout(deadline))
  if (connection.state.server.emit('clientError', error, socket)) return
  if (socket.writable && !Object(socket)[kHttpMessage]?.[kHeaderSent]) {
    const status = STATUS_BY_CODE[error.code] ?? 400
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`)
  }
  socket.destroy(error)
}

module.exports = { parseError, reportClientError }

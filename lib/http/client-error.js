'use strict'
// Connections that cannot be served: the `clientError` event with Node's errors, and Node's answer when
// nobody listens. A malformed head never comes here, since Node's own parser is given that.

const { STATUS_CODES } = require('node:http')
const { kHeaderSent, kHttpMessage } = require('../core/node-internals')
const { nodeError } = require('./node-error')

/** Node's code and reason, by a word of hyper's. @type {[RegExp, string, string][]} */
const BODY_FAULTS = [
  [/UnexpectedEof/, 'HPE_INVALID_EOF_STATE', 'Invalid EOF state'],
  [/extensions over limit/, 'HPE_CHUNK_EXTENSIONS_OVERFLOW', 'Chunk extensions overflow'],
  [/trailers/, 'HPE_HEADER_OVERFLOW', 'Header overflow'],
  [/size: overflow/, 'HPE_INVALID_CHUNK_SIZE', 'Chunk size overflow'],
  [/size line|size linear/, 'HPE_INVALID_CHUNK_SIZE', 'Invalid character in chunk size'],
  [/header/i, 'HPE_INVALID_HEADER_TOKEN', 'Invalid header token'],
  [/InvalidInput|InvalidData/, 'HPE_STRICT', 'Expected LF after chunk data'],
]

/** @type {Record<string, number>} */
const STATUS_BY_CODE = { HPE_HEADER_OVERFLOW: 431, HPE_CHUNK_EXTENSIONS_OVERFLOW: 413, ERR_HTTP_REQUEST_TIMEOUT: 408 }

const timeoutError = () => nodeError('ERR_HTTP_REQUEST_TIMEOUT', 'Request timeout')
const resetError = () => Object.assign(nodeError('ECONNRESET', 'read ECONNRESET'), { syscall: 'read' })
const cutBodyError = () => /** @type {Error} */ (bodyError('UnexpectedEof'))

/**
 * `null` if it is the socket that has failed. hyper does not keep the bytes that it refuses.
 * @param {string} fault as hyper describes it
 */
function bodyError(fault) {
  const [, code, reason] = BODY_FAULTS.find(([word]) => word.test(fault)) ?? []
  if (code === undefined) return null
  return Object.assign(nodeError(code, `Parse Error: ${reason}`), {
    reason,
    bytesParsed: 0,
    rawPacket: Buffer.alloc(0),
  })
}

/**
 * @param {import('./connection').HttpConnection} connection
 * @param {Error & { code?: string }} error
 */
function reportClientError(connection, error) {
  const { socket } = connection
  connection.hasFailed = true
  if (connection.state.server.emit('clientError', error, socket)) return
  if (socket.writable && !Object(socket)[kHttpMessage]?.[kHeaderSent]) {
    const status = STATUS_BY_CODE[error.code ?? ''] ?? 400
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`)
  }
  socket.destroy(error)
}

module.exports = { bodyError, cutBodyError, resetError, timeoutError, reportClientError }

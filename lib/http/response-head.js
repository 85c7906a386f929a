'use strict'
// A response's headers as the lines that the engine takes, with the framing and the connection
// headers that Node would choose. A head that the engine would correct is marked, to be sent verbatim.

const { validateHeaderName, validateHeaderValue } = require('node:http')
const {
  kAtMaxRequests,
  kContentLength,
  kHasBody,
  kIsLast,
  kKeepAliveTimeout,
  kOutHeaders,
  kRemovedCoding,
  kRemovedConnection,
  kRemovedLength,
} = require('../core/node-internals')
const { nodeError } = require('./node-error')

/** @typedef {import('../core/node-internals').Response} Response */

const CLOSE = /(?:^|\W)close(?:$|\W)/i
const CHUNKED = /(?:^|\W)chunked(?:$|\W)/i

// The headers that the application has set, of those that Node would otherwise add.
const CONNECTION = 1
const LENGTH = 2
const CODING = 4
const TRAILER = 8
const KEEP_ALIVE = 16
// What they say.
const CLOSES = 32
const CHUNKS = 64
const ODD = 128

/** How the end of a body is known. `DECLARED` includes a reply that has none. */
const Framing = Object.freeze({ DECLARED: 0, COUNTED: 1, CHUNKED: 2, UNTIL_CLOSE: 3 })

/** One head is rendered at a time, so its findings need no object. */
let found = 0

/**
 * @param {Response} res
 * @param {string} key the name in lower case
 * @param {any} value
 */
function note(res, key, value) {
  switch (key) {
    case 'connection':
      found |= CONNECTION
      res[kRemovedConnection] = false
      if (CLOSE.test(value)) found |= CLOSES
      else res.shouldKeepAlive = true
      return
    case 'content-length':
      res[kContentLength] = +value
      found |= found & LENGTH || !(res[kContentLength] >= 0) ? LENGTH | ODD : LENGTH
      res[kRemovedLength] = false
      return
    case 'transfer-encoding':
      if (found & CODING || `${value}`.toLowerCase() !== 'chunked') found |= ODD
      found |= CHUNKED.test(value) ? CODING | CHUNKS : CODING
      res[kRemovedCoding] = false
      return
    case 'trailer':
      found |= TRAILER
      return
    case 'keep-alive':
      found |= KEEP_ALIVE
  }
}

/**
 * The application may have changed an array or an object since it set it, so this checks again.
 * @param {string} name
 * @param {any} value
 * @param {Set<string> | null} unique the names whose values share one line
 */
function checkedLines(name, value, unique) {
  let values = [value]
  if (Array.isArray(value)) {
    const key = name.toLowerCase()
    values = unique?.has(key) || (key === 'cookie' && value.length > 1) ? [value.join('; ')] : value
  }
  let lines = ''
  for (const each of values) {
    validateHeaderValue(name, each)
    lines += `${name}:${each}\n`
  }
  return lines
}

/**
 * The headers given to `writeHead`, in any of its three shapes.
 * @param {any} headers
 * @returns {[string, any][]}
 */
function pairsOf(headers) {
  if (!Array.isArray(headers)) return Object.entries(headers)
  if (Array.isArray(headers[0])) return headers
  if (headers.length % 2 !== 0) {
    throw nodeError('ERR_INVALID_ARG_VALUE', "The argument 'headers' must hold a value for each name", TypeError)
  }
  return Array.from({ length: headers.length / 2 }, (_, index) => [headers[2 * index], headers[2 * index + 1]])
}

/**
 * @param {Response} res
 * @param {any} headers
 * @param {Set<string> | null} unique
 */
function ownLines(res, headers, unique) {
  let lines = ''
  if (headers === res[kOutHeaders]) {
    for (const key in headers) {
      const entry = headers[key]
      const value = entry[1]
      const isPlain = typeof value === 'string' || typeof value === 'number'
      lines += isPlain ? `${entry[0]}:${value}\n` : checkedLines(entry[0], value, unique)
      note(res, key, value)
    }
    return lines
  }
  for (const [name, value] of pairsOf(headers)) {
    validateHeaderName(name)
    lines += checkedLines(name, value, unique)
    note(res, name.toLowerCase(), value)
  }
  return lines
}

let usualTimeout = 0
let usualLines = 'Connection:keep-alive\n'

/**
 * @param {Response} res
 * @param {number} most the server's `maxRequestsPerSocket`
 */
function connectionLines(res, most) {
  if (found & CONNECTION) return ''
  if (res[kRemovedConnection]) {
    // Only this header would tell the engine to close.
    if (!res.shouldKeepAlive) found |= CLOSES | ODD
    return ''
  }
  const canFrame = found & LENGTH || res.useChunkedEncodingByDefault
  if (!res.shouldKeepAlive || !canFrame) found |= CLOSES
  if (found & CLOSES || res[kAtMaxRequests]) return 'Connection:close\n'
  const timeout = res[kKeepAliveTimeout]
  if (found & KEEP_ALIVE || !timeout) return 'Connection:keep-alive\n'
  if (timeout !== usualTimeout) {
    usualTimeout = timeout
    usualLines = `Connection:keep-alive\nKeep-Alive:timeout=${Math.floor(timeout / 1000)}\n`
  }
  return most > 0 ? `${usualLines.slice(0, -1)}, max=${most}\n` : usualLines
}

/** @param {Response} res */
function framingOf(res) {
  if (!res[kHasBody]) return Framing.DECLARED
  if (found & CHUNKS) return Framing.CHUNKED
  if (found & (LENGTH | CODING)) return Framing.DECLARED
  if (!res.useChunkedEncodingByDefault) return Framing.UNTIL_CLOSE
  if (typeof res[kContentLength] === 'number' && !res[kRemovedLength] && !(found & TRAILER)) return Framing.COUNTED
  return res[kRemovedCoding] ? Framing.UNTIL_CLOSE : Framing.CHUNKED
}

/**
 * Whether hyper would send an HTTP/1 reply otherwise than Node.
 * @param {import('./reply').Reply} reply
 */
function isOdd({ req, res, status, framing, connection }) {
  if (found & ODD || status < 200 || (found & LENGTH && found & CODING)) return true
  if (status === 204 || status === 304) return (found & (LENGTH | CODING)) !== 0
  if (req.httpVersionMinor === 0 ? framing === Framing.CHUNKED : framing === Framing.UNTIL_CLOSE) return true
  // Node announces the close, and waits to turn the next request away. That is not worth an uncompressed reply.
  return res[kAtMaxRequests] && !connection.state.compresses
}

/**
 * Gives the lines, and tells the reply how it is framed. The engine gives a whole body its length.
 * @param {import('./reply').Reply} reply
 * @param {any} headers those set on the response, or those given to `writeHead` if none were
 */
function renderHead(reply, headers) {
  const { res, status } = reply
  const { state } = reply.connection
  found = 0
  let lines = headers ? ownLines(res, headers, state.uniqueHeaders) : ''
  reply.ownLength = lines.length
  // A client might wait for the last chunk.
  if (found & CHUNKS && (status === 204 || status === 304)) res.shouldKeepAlive = false
  lines += connectionLines(res, state.server.maxRequestsPerSocket ?? 0)
  const framing = framingOf(res)
  if (found & TRAILER && framing !== Framing.CHUNKED && !(found & CHUNKS)) {
    throw nodeError('ERR_HTTP_TRAILER_INVALID', 'Trailers are invalid with this transfer encoding')
  }
  reply.framing = framing
  if (reply.req.httpVersionMajor === 1) {
    reply.isVerbatim = isOdd(reply)
    res[kIsLast] ||= (found & CLOSES) !== 0
  }
  return framing === Framing.CHUNKED && !(found & CODING) ? `${lines}Transfer-Encoding:chunked\n` : lines
}

module.exports = { renderHead, Framing, CLOSE }

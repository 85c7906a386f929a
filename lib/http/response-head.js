'use strict'
// A response's headers as the lines that the engine takes, with the framing and the connection
// headers that Node would choose.

const { validateHeaderName, validateHeaderValue } = require('node:http')
const {
  kAtMaxRequests,
  kContentLength,
  kHasBody,
  kKeepAliveTimeout,
  kOutHeaders,
  kRemovedCoding,
  kRemovedConnection,
  kRemovedLength,
} = require('../core/node-internals')
const { nodeError } = require('./node-error')

/** @typedef {import('../core/node-internals').Response} Response */

const CLOSE = /(?:^|\W)close(?:$|\W)/i

// The headers that the application has set, of those that Node would otherwise add.
const CONNECTION = 1
const LENGTH = 2
const CODING = 4
const TRAILER = 8
const KEEP_ALIVE = 16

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
      if (!CLOSE.test(value)) res.shouldKeepAlive = true
      return
    case 'content-length':
      found |= LENGTH
      res[kContentLength] = +value
      res[kRemovedLength] = false
      return
    case 'transfer-encoding':
      found |= CODING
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
  // Only this header tells the engine to close, so it stays even if it was removed.
  if (found & CONNECTION || (res[kRemovedConnection] && res.shouldKeepAlive)) return ''
  const canFrame = found & LENGTH || res.useChunkedEncodingByDefault
  if (!res.shouldKeepAlive || !canFrame || res[kAtMaxRequests]) return 'Connection:close\n'
  const timeout = res[kKeepAliveTimeout]
  if (found & KEEP_ALIVE || !timeout) return 'Connection:keep-alive\n'
  if (timeout !== usualTimeout) {
    usualTimeout = timeout
    usualLines = `Connection:keep-alive\nKeep-Alive:timeout=${Math.floor(timeout / 1000)}\n`
  }
  return most > 0 ? `${usualLines.slice(0, -1)}, max=${most}\n` : usualLines
}

/**
 * The engine gives a whole body its length, so only chunking needs a line.
 * @param {Response} res
 */
function framingLine(res) {
  let line = ''
  if (!(found & (LENGTH | CODING)) && res[kHasBody] && res.useChunkedEncodingByDefault) {
    const hasLength = typeof res[kContentLength] === 'number' && !res[kRemovedLength] && !(found & TRAILER)
    if (!hasLength) line = 'Transfer-Encoding:chunked\n'
  }
  if (found & TRAILER && !(found & CODING) && line === '') {
    throw nodeError('ERR_HTTP_TRAILER_INVALID', 'Trailers are invalid with this transfer encoding')
  }
  return line
}

/**
 * @param {Response} res
 * @param {any} headers those set on it, or those given to `writeHead` if none were
 * @param {import('./server-state').ServerState} state
 */
function renderHead(res, headers, state) {
  found = 0
  const lines = headers ? ownLines(res, headers, state.uniqueHeaders) : ''
  return lines + connectionLines(res, state.server.maxRequestsPerSocket ?? 0) + framingLine(res)
}

module.exports = { renderHead, CLOSE }

'use strict'
// Ties one of Node's IncomingMessage objects to an exchange: its head, lazily, and its body.

const { forEachField } = require('../core/exchange/fields')
const {
  kAbortController,
  kAddHeaderLines,
  kConsuming,
  kDetachAbortSignal,
  kDump,
  kDumped,
  kEventsCount,
  kReadableState,
} = require('../core/node-internals')
const { nextTick } = require('../core/timers')
const { nodeError } = require('./node-error')
const { deferRawHeaders, kExchange, kRawHeaders } = require('./request-headers')
const { kConnection } = require('./socket')
const { kStream } = require('./stream-socket')

const kBodyStarted = Symbol('body started')
const kPausedSocket = Symbol('paused socket')

/**
 * @typedef {import('../core/node-internals').Request} Request
 * @typedef {import('../core/exchange/exchange').Exchange} Exchange
 */

/**
 * @param {Request} req
 * @param {Exchange} exchange
 */
function attachRequest(req, exchange) {
  const { version } = exchange
  req.method = exchange.method
  req.url = exchange.target
  req.httpVersion = version
  req.httpVersionMajor = version.charCodeAt(0) - 48
  req.httpVersionMinor = version.charCodeAt(2) - 48
  req.complete = !exchange.isBodyArriving
  req.upgrade = false
  req[kExchange] = exchange
  req[kBodyStarted] = false
  req._read = read
  if (req[kRawHeaders] === undefined) deferRawHeaders(req)
  // Body parsers take a request with neither header for one without a body, as it is in HTTP/1.
  if (req.httpVersionMajor > 1 && exchange.hasBody && exchange.header('content-length') === undefined) {
    req.headers['transfer-encoding'] = 'chunked'
  }
}

/** @this {Request} */
function read() {
  if (!this[kConsuming]) {
    this[kReadableState].readingMore = false
    this[kConsuming] = true
  }
  if (this[kPausedSocket]) resumeSocket(this)
  if (this[kBodyStarted]) this[kExchange].resumeBody()
  else startBody(this)
}

/**
 * Node pauses the socket of a request that is full. That does nothing here, so it is done only for a listener.
 * @param {Request} req
 */
function pauseSocket(req) {
  if (req.httpVersionMajor > 1 || !req.socket?.listenerCount('pause')) return
  req[kPausedSocket] = true
  req.socket.pause()
}

/** @param {Request} req */
function resumeSocket(req) {
  req[kPausedSocket] = false
  req.socket?.resume()
}

/**
 * Lets the body into the stream.
 * @param {Request} req
 */
function startBody(req) {
  if (req[kBodyStarted]) return
  req[kBodyStarted] = true
  req[kExchange].readBody({
    /** @param {Buffer} piece */
    data(piece) {
      const socket = /** @type {import('./socket').Socket | null} */ (req.socket)
      socket?.[kConnection]?.noteRead(piece.length)
      req[kStream]?.touch()
      if (req[kDumped] || req.push(piece)) return true
      pauseSocket(req)
      return false
    },
    /** @param {string} fields */
    end(fields) {
      req.complete = true
      if (fields !== '') {
        /** @type {string[]} */
        const trailers = []
        forEachField(fields, 0, (name, value) => void trailers.push(name, value))
        req[kAddHeaderLines](trailers, trailers.length)
      }
      req.push(null)
    },
    fail() {
      // While the reply is open, its own abort follows, and tells the request in Node's order.
      if (req[kExchange].isClosed) abortRequest(req)
    },
  })
}

/**
 * Tells a request that its client has gone. Its socket is left alone: that is closing already, or
 * carries other streams.
 * @param {Request} req
 */
function abortRequest(req) {
  const { socket } = req
  if (socket && !socket.destroyed) req._destroy = destroyRequestOnly
  req.destroy(nodeError('ECONNRESET', 'aborted'))
}

/**
 * A `_destroy` that ends the exchange and spares the connection.
 * @this {Request}
 * @param {Error | null} error
 * @param {(error?: Error | null) => void} done
 */
function destroyRequestOnly(error, done) {
  if (!this.readableEnded || !this.complete) {
    this.aborted = true
    this.emit('aborted')
    if (kAbortController) this[kAbortController]?.abort()
    if (this.httpVersionMajor > 1) this[kExchange].abort()
  }
  nextTick(() => done(this.listenerCount('error') > 0 ? error : null))
}

/**
 * After the reply, a body that nobody reads runs to its end, as in Node. A request that has all
 * arrived and has no listener is left as it is, since nobody could tell.
 * @param {Request} req
 */
function dumpRequest(req) {
  if (kDetachAbortSignal) req[kDetachAbortSignal]()
  if (req[kConsuming] || (req.complete && req[kEventsCount] === 0 && !req[kBodyStarted])) return
  startBody(req)
  if (!req[kReadableState].resumeScheduled) req[kDump]()
}

module.exports = { kExchange, kBodyStarted, attachRequest, startBody, abortRequest, destroyRequestOnly, dumpRequest }

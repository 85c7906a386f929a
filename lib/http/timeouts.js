'use strict'
// A connection's timeouts, counted and announced as Node does.
//
// Node moves the socket's timer twice for each request, between `server.timeout` and `keepAliveTimeout`.
// Here the engine times the wait between requests, and the socket's timer is ignored meanwhile. It takes
// that wait over only once somebody has set it, or part of a head has come.

const { performance } = require('node:perf_hooks')
const { kRefreshTimer } = require('../core/node-internals')
const { clearTimeout, LONGEST_TIMER, setTimeout } = require('../core/timers')
const { reportClientError, timeoutError } = require('./client-error')
const { PartialHead } = require('./partial-head')

class Timeouts {
  /** @type {PartialHead | null} */
  #head = null
  /** The socket's own timer runs between requests. */
  #timesIdle = false
  #connection

  /** @param {import('./connection').HttpConnection} connection */
  constructor(connection) {
    this.#connection = connection
  }

  /** With the cache, the engine may have answered requests of which JavaScript has heard nothing. */
  get #mayMissRequests() {
    return Boolean(this.#connection.state.engine.settings.cache)
  }

  get #isKeptAlive() {
    const { replies, requests, state, isOnEngine } = this.#connection
    return isOnEngine && replies.length === 0 && (requests > 0 || this.#mayMissRequests) && state.keepAliveTimeout > 0
  }

  /** Bytes have moved. */
  touch() {
    const socket = /** @type {any} */ (this.#connection.socket)
    if (socket.timeout) socket[kRefreshTimer]()
  }

  /** Follows the socket's `setTimeout`. */
  onSet() {
    if (this.#connection.isOnEngine) this.#timesIdle = this.#isKeptAlive && this.#connection.requests > 0
  }

  /** Has the socket's own timer take over the wait between requests, if that is running. */
  beginIdleWait() {
    const { socket, state } = this.#connection
    if (this.#isKeptAlive && !this.#timesIdle) socket.setTimeout(state.idleTimeout)
  }

  /** A request has come. */
  endIdleWait() {
    if (this.#timesIdle) this.#restore()
  }

  #restore() {
    const { socket, state } = this.#connection
    const timeout = state.server.timeout || 0
    if ((socket.timeout ?? 0) !== timeout) socket.setTimeout(timeout)
    this.#timesIdle = false
  }

  /** @param {Buffer} piece */
  onHeadProgress(piece) {
    const connection = this.#connection
    const { state } = connection
    // Nothing would say that the head of a hit has ended.
    if (this.#mayMissRequests) return this.touch()
    if (this.#head === null) {
      this.#head = new PartialHead(state.engine.settings.maxHeaderSize, () => connection.claim(true))
      this.beginIdleWait()
    }
    this.#head.add(piece)
    this.touch()
  }

  /**
   * A head is whole.
   * @param {import('../core/node-internals').Request} req
   * @param {import('../core/exchange/exchange').Exchange} exchange
   */
  onRequest(req, exchange) {
    if (!req.complete) this.#timeBody(req, exchange)
    if (this.#head !== null) this.dropHead()
    this.endIdleWait()
  }

  dropHead() {
    this.#head?.close()
    this.#head = null
  }

  /**
   * @param {import('../core/node-internals').Request} req
   * @param {import('../core/exchange/exchange').Exchange} exchange
   */
  #timeBody(req, exchange) {
    const connection = this.#connection
    const { requestTimeout } = connection.state.server
    if (!(requestTimeout > 0)) return
    const expire = () => {
      if (!exchange.isBodyArriving) return
      if (req.httpVersionMajor > 1) exchange.abort()
      else if (!connection.socket.destroyed) reportClientError(connection, timeoutError())
    }
    const spent = this.#head === null ? 0 : performance.now() - this.#head.began
    const timer = setTimeout(expire, Math.min(Math.max(Math.ceil(requestTimeout - spent), 1), LONGEST_TIMER)).unref()
    req.once('close', () => clearTimeout(timer))
  }

  /** The last reply has finished. A timeout that its handler set was for that request. */
  onIdle() {
    if (this.#isKeptAlive) this.#restore()
  }

  onKeepAliveExpired() {
    if (!this.#timesIdle && this.#connection.replies.length === 0) this.#connection.socket.emit('timeout')
  }

  /** The socket's timer has run out, but only the engine knows whether a long write is moving. */
  onTimer() {
    const connection = this.#connection
    const { socket, replies } = connection
    const mayBeWriting = socket.writableLength > 0 || replies.some((reply) => reply.ended || reply.exchange.backlog > 0)
    if (mayBeWriting || (this.#isKeptAlive && !this.#timesIdle)) connection.askForOutputReport()
    else this.#expire()
  }

  /**
   * @param {number} silence
   * @param {boolean} isBusy a reply that counts as finished may be waiting for a client that reads nothing
   */
  onOutputReport(silence, isBusy) {
    const { socket } = this.#connection
    if (socket.destroyed || !socket.timeout || (this.#isKeptAlive && !this.#timesIdle && !isBusy)) return
    if (silence < socket.timeout) this.touch()
    else this.#expire()
  }

  #expire() {
    const hide = this.#connection.handover.showReply()
    try {
      this.#connection.socket.emit('timeout')
    } finally {
      hide?.()
    }
  }

  /** Offers the socket's `timeout` event to each listener in Node's order, and destroys it if there is none. */
  announce() {
    const { socket, replies, state } = this.#connection
    let hasListener = false
    for (const { req, res } of [...replies]) {
      if (!req.complete && req.emit('timeout', socket)) hasListener = true
      if (res.emit('timeout', socket)) hasListener = true
    }
    if (!state.server.emit('timeout', socket) && !hasListener) socket.destroy()
  }
}

module.exports = { Timeouts }

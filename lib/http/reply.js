'use strict'
// Carries what Node's ServerResponse writes to an exchange, and the exchange's end back as events.
//
// `write` and `end` both arrive as `_send`, and only `_finish` tells them apart. So the latest
// piece is held until the next tick, as Node corks its socket, and a reply that ends before then
// crosses whole. The engine frames the body: Node is never told that it is chunked.

const { AsyncResource } = require('node:async_hooks')
const { channel } = require('node:diagnostics_channel')
const { STATUS_CODES } = require('node:http')
const {
  kClosed,
  kEventsCount,
  kFinish,
  kHeaderSent,
  kHttpMessage,
  kIsLast,
  kNeedDrain,
  kOutputSize,
  kTrailer,
  kWritableFinished,
} = require('../core/node-internals')
const { nextTick } = require('../core/timers')
const { abortRequest, dumpRequest } = require('./request')
const { Framing, renderHead } = require('./response-head')
const { beginVerbatim, endVerbatim, HAS_DATE, writeVerbatim } = require('./verbatim')

/**
 * A socket's buffer would take this much at once, so `writableFinished` is true as soon as the engine has it.
 * The engine is asked when the reply has left only if it is larger, or `end` has a callback. Otherwise `finish`
 * follows in the next tick, as in Node, where no client in the same process can see the reply first.
 */
const MAX_UNWATCHED = 16 * 1024
/** Node has no limit for a writer that ignores backpressure, so this one is far off. */
const WRITE_LIMIT = 2 ** 30

/** As a head's first line, it keeps the engine from adding a date. */
const WITHOUT_DATE = 'Date:\n'

const kReply = Symbol('reply')
const finishChannel = channel('http.server.response.finish')

/**
 * @typedef {import('../core/node-internals').Request} Request
 * @typedef {import('../core/node-internals').Response} Response
 * @typedef {(error?: Error | null) => void} Callback
 */

/** The replies that have something to do in the next tick. One tick serves them all. @type {Reply[]} */
const scheduled = []
let nextToRun = 0

function runScheduled() {
  try {
    while (nextToRun < scheduled.length) scheduled[nextToRun++].runTick()
  } finally {
    // After a listener's throw, the rest still have their turn.
    if (nextToRun < scheduled.length) nextTick(runScheduled)
    else scheduled.length = nextToRun = 0
  }
}

class Reply {
  status = 200
  head = ''
  /** Of the lines that the application set. */
  ownLength = 0
  /** @type {number} */
  framing = Framing.DECLARED
  isVerbatim = false
  /** Written since the last tick, or since the engine last had room. */
  unflushed = 0
  /** It has ended, and little enough is left for the kernel to take it at once. */
  isAllButSent = false
  /** @type {string | Uint8Array | null} */
  held = null
  /** Of the writes that are not yet reported as done. @type {Callback[] | null} */
  callbacks = null
  /** `end` has been called. */
  ended = false
  /** It has finished or been aborted, and has left its socket. */
  isSettled = false
  isScheduled = false
  #isFinishDue = false
  /** Node's `end` did not run, so it will not emit `finish`. */
  sendsFinish = false
  /** On HTTP/2 and 3. @type {import('./stream-socket').Stream | null} */
  stream = null

  /**
   * @param {import('../core/exchange/exchange').Exchange} exchange
   * @param {Request} req
   * @param {Response} res
   * @param {import('./connection').HttpConnection} connection
   */
  constructor(exchange, req, res, connection) {
    this.exchange = exchange
    this.req = req
    this.res = res
    this.connection = connection
    /** As in Node, events run in the async context of the write that causes them. @type {AsyncResource} */
    this.scope = exchange
  }

  /** @param {any} headers */
  storeHead(headers) {
    const { res } = this
    const { statusCode, statusMessage } = res
    this.status = statusCode
    const lines = renderHead(this, headers)
    // The engine has Node's phrase for 200; for some others its own differs.
    this.head = statusCode === 200 && statusMessage === STATUS_CODES[200] ? lines : `${lines}:${statusMessage}\n`
    if (!res.sendDate && !HAS_DATE.test(lines)) this.head = WITHOUT_DATE + this.head
    return lines
  }

  /**
   * False asks the writer to wait for `drain`.
   * @param {string | Uint8Array} piece
   * @param {Callback | null} [callback]
   */
  send(piece, callback) {
    const { socket, isWritable } = this.connection
    if (this.isSettled || !isWritable) return false
    if (socket.writableLength > 0) flushCorked(socket)
    if (callback) {
      if (this.callbacks === null) this.callbacks = [callback]
      else this.callbacks.push(callback)
    }
    if (!this.isScheduled) this.scope = new AsyncResource('UnodeResponse')
    this.#schedule()
    if (piece.length > 0 && this.held) this.#stream()
    if (!this.held) this.held = piece
    // Only `flushHeaders` has no callback.
    if (!callback && piece.length === 0) this.flush()
    if (piece.length > 0) {
      this.unflushed += piece.length + (this.framing === Framing.CHUNKED ? chunkOverhead(piece.length) : 0)
    }
    this.res[kOutputSize] = this.unflushed
    return this.unflushed < socket.writableHighWaterMark && !this.exchange.needsDrain
  }

  /**
   * The application has written to the socket, and that must follow what it has written here. True if it is
   * sent as part of the body, whose length the engine would otherwise find wrong.
   * @param {Uint8Array} piece
   * @param {Callback} done
   */
  takeFromSocket(piece, done) {
    const { exchange, res } = this
    if (!res[kHeaderSent] || exchange.ended) return false
    this.isVerbatim ||= !exchange.started
    this.flush()
    if (this.isVerbatim || this.framing === Framing.CHUNKED) return false
    this.connection.noteWritten(piece.length)
    if (exchange.write(piece)) done()
    else this.callbacks = [done, ...(this.callbacks ?? [])]
    return true
  }

  /** Everything has been sent. */
  end() {
    const { exchange, res, connection } = this
    if (this.isSettled || !connection.isWritable) {
      res[kOutputSize] ||= 1
      return
    }
    this.ended = true
    this.isAllButSent = Math.max(this.unflushed, this.held?.length ?? 0) <= MAX_UNWATCHED && !exchange.needsDrain
    const hasTrailers = res[kTrailer] !== '' && this.framing === Framing.CHUNKED
    // hyper would change the spelling of their names.
    if (hasTrailers && !exchange.started && this.stream === null && !connection.state.compresses) this.isVerbatim = true
    if (this.status < 200 && !this.isVerbatim) return exchange.abort()
    if (exchange.started || hasTrailers || this.isVerbatim) {
      this.#stream()
      if (this.isVerbatim) endVerbatim(this)
      else exchange.end(res[kTrailer].replace(/: (.*)\r\n/g, ':$1\n'))
    } else {
      const body = this.held ?? ''
      this.held = null
      exchange.watched ||= !this.isAllButSent
      this.connection.noteWritten(this.head.length + body.length)
      exchange.reply(this.status, this.head, body)
    }
    res[kOutputSize] = this.isAllButSent ? 0 : this.unflushed || 1
    if (exchange.isClosed) this.#schedule()
  }

  /** Its socket is being destroyed. True if it finishes all the same, since the engine has it whole. */
  finishIfSent() {
    const isSent = this.ended && !this.exchange.abortReason && (this.isAllButSent || this.exchange.isClosed)
    if (isSent) this.#schedule()
    this.#isFinishDue = isSent
    return isSent
  }

  /** Nothing has been written, and nothing is asked of it that only Node's `end` checks or undoes. */
  get isUntouched() {
    const { res, connection } = this
    if (res[kHeaderSent] || res.finished || res.destroyed || res.strictContentLength) return false
    return !connection.state.responseOptions.rejectNonStandardBodyWrites && connection.socket.writableCorked === 0
  }

  /**
   * Ends an untouched reply whose head is stored.
   * @param {string | Uint8Array} body
   */
  endWith(body) {
    this.#skipNodeEnd()
    this.held = body
    this.res[kFinish]()
  }

  /**
   * Runs Node's `end`, or whatever has taken its place.
   * @param {Function} end
   * @param {unknown[]} args
   */
  endBy(end, args) {
    const { res } = this
    if (res.finished || this.isSettled) return end.apply(res, args)
    if (typeof args.at(-1) === 'function') this.exchange.watched = true
    // Node calls `_finish` only for its socket's one response, and waits with `finish` only if output is waiting.
    const { socket } = this.connection
    const current = socket[kHttpMessage]
    socket[kHttpMessage] = res
    res[kOutputSize] ||= 1
    try {
      return end.apply(res, args)
    } finally {
      socket[kHttpMessage] = current
    }
  }

  #skipNodeEnd() {
    this.res[kHeaderSent] = this.res.finished = this.sendsFinish = true
    if (this.res[kEventsCount] > 0) this.scope = new AsyncResource('UnodeResponse')
  }

  /**
   * Ends it with bytes that the engine reads. A listener may remove the file, so it is told only
   * once they are written.
   * @param {import('../core/content/files').FileBody} body
   */
  endWithFile(body) {
    const { exchange, res } = this
    this.#skipNodeEnd()
    if (this.isSettled || !this.connection.isWritable) return
    this.ended = true
    exchange.watched ||= body.length > MAX_UNWATCHED || res[kEventsCount] > 0
    res[kOutputSize] = 1
    this.connection.noteWritten(this.head.length + body.length)
    exchange.replyWithFile(this.status, this.head, body)
    if (exchange.isClosed) this.#schedule()
  }

  #stream() {
    const { exchange, held } = this
    if (!exchange.started) {
      exchange.writeLimit = WRITE_LIMIT
      if (this.isVerbatim) beginVerbatim(this)
      else exchange.begin(this.status, this.head)
      this.connection.noteWritten(this.head.length)
    }
    this.held = null
    if (!held?.length) return
    this.connection.noteWritten(held.length)
    this.stream?.touch()
    if (this.isVerbatim) writeVerbatim(this, held)
    else exchange.write(held)
  }

  #schedule() {
    if (this.isScheduled) return
    this.isScheduled = true
    if (scheduled.push(this) === 1) nextTick(runScheduled)
  }

  runTick() {
    this.isScheduled = false
    if (this.isSettled) return
    const { exchange } = this
    if (this.ended ? !this.#isFinishDue && (!exchange.isClosed || exchange.abortReason) : !this.connection.isWritable)
      return
    const hasListener = this.callbacks !== null || this.res[kEventsCount] > 0 || this.req[kEventsCount] > 0
    if (!this.ended) this.scope.runInAsyncScope(this.#release, this)
    else if (hasListener || finishChannel.hasSubscribers) this.scope.runInAsyncScope(this.#finish, this)
    else this.#finish()
  }

  /** Passes on the piece that is held. */
  flush() {
    if (this.held !== null && (this.status >= 200 || this.isVerbatim)) this.#stream()
  }

  #release() {
    this.flush()
    if (!this.exchange.needsDrain || this.exchange.isClosed) this.#drain()
  }

  onDrain() {
    this.scope.runInAsyncScope(this.#drain, this)
  }

  #drain() {
    const { res } = this
    if (this.ended || this.isSettled || this.held?.length) return
    res[kOutputSize] = this.unflushed = 0
    this.connection.noteWritten(0)
    this.stream?.touch()
    const wasFull = res[kNeedDrain]
    res[kNeedDrain] = false
    this.#callBack(null)
    if (wasFull && !res.finished) res.emit('drain')
  }

  onInputEnd() {
    if (this.stream === null) this.connection.onInputEnd()
    else this.exchange.abort()
  }

  /** @param {boolean} aborted */
  onClose(aborted) {
    if (aborted) this.connection.onAborted(this)
    else if (this.ended) this.scope.runInAsyncScope(this.#finish, this)
    // A body of declared length is complete with its last byte, which may be long before `end`.
    else this.onDrain()
  }

  #finish() {
    const { res } = this
    if (this.isSettled) return
    this.isSettled = true
    res[kOutputSize] = 0
    // In Node the rest follows the event, which middleware that has replaced `emit` may put off.
    if (res[kEventsCount] > 0 && Object.hasOwn(res, 'emit')) res.prependOnceListener('finish', () => this.#leave())
    else this.#leave()
    if (this.sendsFinish) {
      if (kWritableFinished) res[kWritableFinished] = true
      if (res[kEventsCount] > 0) res.emit('finish')
    }
    this.#callBack(null)
  }

  #leave() {
    const { req, res, connection } = this
    if (finishChannel.hasSubscribers) {
      finishChannel.publish({ request: req, response: res, socket: connection.socket, server: connection.state.server })
    }
    dumpRequest(req)
    connection.release(this)
    res.socket = null
    if (res[kEventsCount] > 0 || this.callbacks !== null) nextTick(emitClose, res)
    else res.destroyed = res[kClosed] = true
    this.stream?.close(false)
    // A body that is still arriving may be read to its end first.
    if (res[kIsLast] && !this.exchange.isBodyArriving && !connection.socket.destroyed) connection.closeAfterReply()
  }

  /**
   * The connection or the stream has gone before the reply was written.
   * @param {Error} reason
   */
  abort(reason) {
    if (this.isSettled) return
    this.isSettled = true
    this.held = null
    // So that `writableFinished` is false.
    if (this.ended) this.res[kOutputSize] ||= 1
    this.connection.release(this)
    this.stream?.close(true)
    try {
      abortRequest(this.req)
      // Node's `finish` is among the callbacks, and some versions emit it whatever they are told.
      if (this.ended && !this.sendsFinish) this.callbacks?.pop()
      this.#callBack(reason)
    } finally {
      emitClose(this.res)
    }
  }

  /** @param {Error | null} error */
  #callBack(error) {
    const { callbacks } = this
    if (callbacks === null) return
    this.callbacks = null
    for (const callback of callbacks) callback(error)
  }
}

/** @param {number} size */
const chunkOverhead = (size) => 4 + ((35 - Math.clz32(size)) >> 2)

/**
 * Node corks the socket in each `write`, so bytes that were written to it since then are still waiting.
 * @param {import('./socket').Socket} socket
 */
function flushCorked(socket) {
  const corks = socket.writableCorked
  for (let count = 0; count < corks; count++) socket.uncork()
  for (let count = 0; count < corks; count++) socket.cork()
}

/** @param {Response} res */
function emitClose(res) {
  if (res[kClosed]) return
  res.destroyed = res[kClosed] = true
  res.emit('close')
}

module.exports = { Reply, kReply }

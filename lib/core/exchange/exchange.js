'use strict'
// One request and its reply, as every front end sees it. After the reply has ended or the client
// has left, each method that writes does nothing.

const native = require('../../native')
const { traceEnd } = require('./diagnostics')
const { abortedError, codedError } = require('../errors')
const { setImmediate } = require('../timers')
const { AbortCause, Flag, HANDLE_NUMBER, Kind, ReplyOptions, Word } = require('./records')
const { RequestHead } = require('./request-head')
const { toCrossing } = require('./text')
const { Upload } = require('./upload')

/** `write` gives false from here on, and `onDrain` follows at half of it. */
const HIGH_WATER_MARK = 128 * 1024
/** A writer that ignores backpressure is aborted once this much is waiting. */
const DEFAULT_WRITE_LIMIT = 64 * 1024 * 1024

const { KEEPS_UPLOAD, SHIFT, STREAMS, VERBATIM, WATCHED } = ReplyOptions

/**
 * Called in the request's async context.
 * @typedef {object} Observer
 * @property {() => void} onDrain after `write` gave false
 * @property {(aborted: boolean) => void} onClose once: for an abort, or when a stream or a watched reply is written
 * @property {() => void} [onInputEnd] the client sends no more, and the reply has not ended. Without this it is aborted
 */

class Exchange extends RequestHead {
  /** The head of the reply has been given. */
  started = false
  /** Nothing more can be written. */
  ended = false
  /** @type {Error | null} why the reply was cut short */
  abortReason = null
  /** Set before replying, to have `onClose` called for a whole reply too. It costs an event. */
  watched = false
  /** @type {Observer | null} */
  observer = null
  /** @type {import('./diagnostics').Trace | null} set while somebody subscribes to diagnostics */
  trace = null
  writeLimit = DEFAULT_WRITE_LIMIT
  /** Bytes written that the engine has not reported as passed on. */
  backlog = 0
  needsDrain = false
  /** By the engine's clock, if it has a `handlerTimeout`. @type {{ arrival: number, expiry: number } | null} */
  deadline = null
  #closed = false
  /** @type {Upload | null} */
  #upload = null

  /**
   * @param {import('./event-queue').EventQueue} queue
   * @param {import('./batch').Batch} batch
   * @param {number} at the record's position, in words
   */
  constructor(queue, batch, at) {
    super(batch, at)
    this.queue = queue
    /** Of the request, or of the last of its body. */
    this.batchNumber = queue.batchNumber
    this.handle = batch.numbers[(at >> 1) + HANDLE_NUMBER]
    const flags = batch.words[at + Word.FLAGS]
    /** The whole body if it came with the head: a string when it is ASCII. */
    this.inlineBody = flags & Flag.BODY_INLINE ? cutBody(batch, at, flags) : null
    if (flags & Flag.HAS_DEADLINE) this.deadline = deadlineOf(batch, at)
    if (flags & Flag.BODY_FOLLOWS) this.#upload = new Upload(queue, this.handle, this.version[0] !== '1')
  }

  get hasBody() {
    return this.inlineBody !== null || this.#upload !== null
  }

  /** Its `handlerTimeout` has passed. A thread that was blocked learns this here, before the engine's event reaches it. */
  get isOverdue() {
    return this.deadline !== null && native.now() >= this.deadline.expiry
  }

  /** Part of the request body has yet to cross. */
  get isBodyArriving() {
    return this.#upload?.isArriving === true
  }

  /** The reply is over: `onClose` has been called, or will not be. */
  get isClosed() {
    return this.#closed
  }

  /** The engine has more to say about it. */
  get isOpen() {
    return !this.#closed || this.isBodyArriving
  }

  /**
   * Sends the request body to `sink`, what is already here before it returns. Call it once. A body
   * that is still arriving is discarded if the code that ends the reply does not start to read it.
   * @param {import('./upload').BodySink} sink
   */
  readBody(sink) {
    if (this.#upload !== null) return this.#upload.read(sink)
    const body = this.inlineBody
    if (body?.length) sink.data(typeof body === 'string' ? Buffer.from(body, 'latin1') : body)
    sink.end('')
  }

  resumeBody() {
    this.#upload?.resume()
  }

  /** Gives up the rest of the request body. */
  discardBody() {
    if (!this.isBodyArriving) return
    native.discardUpload(this.queue.attachment, this.handle)
    this.#dropUpload()
  }

  /**
   * Gives the whole reply.
   * @param {number} status
   * @param {string} head `name:value\n` for each checked header, and `:reason\n` for a reason phrase
   * @param {string | Uint8Array} body
   */
  reply(status, head, body) {
    if (this.started || this.ended) return
    const options = this.#wholeReplyOptions()
    native.reply(this.queue.attachment, this.handle, status | (options << SHIFT), head, toCrossing(body))
    this.#start(status)
    this.#closed = !this.watched
    this.#finishWriting()
  }

  /**
   * Gives the whole reply, with a body that the engine reads. It sets Content-Length itself.
   * @param {number} status
   * @param {string} head as in `reply`
   * @param {import('../content/files').FileBody} body
   */
  replyWithFile(status, head, { key, version, start, length, compression }) {
    if (this.started || this.ended) return
    const word = status | (this.#wholeReplyOptions() << SHIFT)
    native.replyWithFile(this.queue.attachment, this.handle, word, head, key, version, start, length, compression)
    this.#start(status)
    this.#closed = !this.watched
    this.#finishWriting()
  }

  /** The engine has been told to answer 101 and to run another protocol, so the exchange is over. */
  switchProtocols() {
    this.#start(101)
    this.#close(false)
  }

  /**
   * Sends the head of a streamed reply at once. The arguments are those of `reply`.
   * @param {number} status
   * @param {string} head
   * @param {boolean} [isVerbatim] with `nodeCompat`, over HTTP/1: what is written is the reply as it is sent, and
   *   `head` only says whether the connection then closes
   */
  begin(status, head, isVerbatim = false) {
    if (this.started || this.ended) return
    const options = isVerbatim ? STREAMS | VERBATIM : STREAMS
    native.reply(this.queue.attachment, this.handle, status | (options << SHIFT), head, '')
    this.#start(status)
  }

  /**
   * Follows `begin`. False means: wait for `onDrain` or `onClose`.
   * @param {string | Uint8Array} piece
   */
  write(piece) {
    if (this.ended) return false
    if (this.backlog > this.writeLimit) {
      const message = `The reply was aborted: over ${this.writeLimit} bytes were written without waiting for the client`
      this.abort(codedError('UNODE_WRITE_OVERFLOW', message))
      return false
    }
    this.backlog += native.write(this.queue.attachment, this.handle, piece)
    if (this.backlog >= HIGH_WATER_MARK) this.needsDrain = true
    return !this.needsDrain
  }

  /** @param {string} [trailers] lines as in a head */
  end(trailers = '') {
    if (this.ended) return
    native.end(this.queue.attachment, this.handle, this.#uploadOption(), trailers)
    this.#finishWriting()
  }

  /**
   * Breaks the reply off, so that the client cannot take it for a whole one. `onClose` is called
   * before this returns.
   * @param {Error} [reason]
   */
  abort(reason = abortedError(AbortCause.CLIENT_LEFT)) {
    if (!this.isOpen) return
    native.abort(this.queue.attachment, this.handle)
    this.#fail(reason)
  }

  /** Its connection is being taken over, so there will be no reply and no event. */
  handOver() {
    this.#closed = true
    this.#finishWriting(false)
    if (this.trace !== null) traceEnd(this.trace, false)
  }

  /**
   * An event from the engine.
   * @param {number} kind
   * @param {number} value
   * @param {Buffer} payload
   */
  receive(kind, value, payload) {
    this.runInAsyncScope(this.#apply, this, kind, value, payload)
  }

  /** The thread has left the server, so no further event will come. */
  abandon() {
    this.runInAsyncScope(this.#fail, this, abortedError(AbortCause.CLIENT_LEFT))
  }

  /**
   * @param {number} kind
   * @param {number} value
   * @param {Buffer} payload
   */
  #apply(kind, value, payload) {
    switch (kind) {
      case Kind.DATA:
        this.batchNumber = this.queue.batchNumber
        return this.#upload?.push(payload)
      case Kind.DATA_END:
        this.batchNumber = this.queue.batchNumber
        if (this.#closed) this.queue.unwatch(this.handle)
        return this.#upload?.settle(payload.toString('latin1'))
      case Kind.WRITTEN:
        return this.#passedOn(value)
      case Kind.INPUT_ENDED:
        // As in Node, the end is seen in a later round of the event loop than the bytes before it.
        if (this.batchNumber === this.queue.batchNumber) return void setImmediate(() => this.#endInput(value))
        return this.#endInput(value)
      case Kind.FINISHED:
        if (!this.#upload?.isBeingRead) this.discardBody()
        return this.#close(false)
      case Kind.ABORTED:
        return this.#fail(abortedError(value))
    }
  }

  /**
   * The handler has had its turn, and a client that sends no more has left.
   * @param {number} wasUninvited if the body has been asked for since, the end comes again behind it
   */
  #endInput(wasUninvited) {
    if (this.ended || (wasUninvited && this.#upload?.isInvited)) return
    if (this.observer?.onInputEnd) this.observer.onInputEnd()
    else this.abort()
  }

  /** @param {number} bytes */
  #passedOn(bytes) {
    this.backlog -= bytes
    if (!this.needsDrain || this.backlog > HIGH_WATER_MARK / 2) return
    this.needsDrain = false
    this.observer?.onDrain()
  }

  /** @param {number} status */
  #start(status) {
    this.started = true
    if (this.trace !== null) this.trace.status = status
  }

  /** A late reply has most likely lost to the engine's 503, and its observer must hear of that. */
  #wholeReplyOptions() {
    this.watched ||= this.isOverdue
    return (this.watched ? WATCHED : 0) | this.#uploadOption()
  }

  /** A client that awaits `100 Continue` and gets a reply instead sends no body. */
  #uploadOption() {
    return this.isBodyArriving && (this.#upload?.isBeingRead || !this.expectsContinue) ? KEEPS_UPLOAD : 0
  }

  #finishWriting(bodyMayFollow = true) {
    this.ended = true
    if (!this.isOpen) this.queue.unwatch(this.handle)
    else if (!this.isBodyArriving || this.#upload?.isBeingRead) return
    else if (bodyMayFollow && !this.expectsContinue) this.#discardUnlessClaimed()
    else this.#dropUpload()
  }

  /** A handler may reply first, and read in its next line. */
  #discardUnlessClaimed() {
    Promise.resolve().then(() => this.#upload?.isBeingRead || this.discardBody())
  }

  #dropUpload() {
    if (this.#closed) this.queue.unwatch(this.handle)
    this.#upload?.settle(codedError('UNODE_BODY_DISCARDED', 'The request body was discarded before it was read'))
  }

  /** @param {Error} reason */
  #fail(reason) {
    this.queue.unwatch(this.handle)
    if (!this.#closed) this.abortReason = reason
    this.ended = true
    try {
      this.#upload?.settle(reason)
    } finally {
      this.#close(true)
    }
  }

  /** @param {boolean} aborted */
  #close(aborted) {
    if (this.#closed) return
    this.#closed = this.ended = true
    if (!this.isOpen) this.queue.unwatch(this.handle)
    if (this.trace !== null) traceEnd(this.trace, aborted)
    this.observer?.onClose(aborted)
  }
}

/**
 * @param {import('./batch').Batch} batch
 * @param {number} at
 */
function deadlineOf({ words, numbers }, at) {
  const end = (at >> 1) + (words[at + Word.SIZE] >> 3)
  return { arrival: numbers[end - 2], expiry: numbers[end - 1] }
}

/**
 * @param {import('./batch').Batch} batch
 * @param {number} at
 * @param {number} flags
 * @returns {string | Buffer}
 */
function cutBody(batch, at, flags) {
  const { words } = batch
  const start = 4 * (at + Word.PARAMS + 2 * words[at + Word.PARAM_COUNT]) + words[at + Word.TEXT_LENGTH]
  const length = words[at + Word.BODY_LENGTH]
  return flags & Flag.BODY_ASCII ? batch.bytes.latin1Slice(start, start + length) : batch.copy(start, length)
}

module.exports = { Exchange }

'use strict'
// One connection between the engine and its socket object: the replies in progress on it, its raw
// bytes, and the ways in which it ends. `handover.js` has how it leaves the engine's HTTP.

const { findField } = require('../core/exchange/fields')
const { RawConnection } = require('../core/exchange/raw-connection')
const { CloseCause } = require('../core/exchange/records')
const { kHeaderSent, kHttpMessage } = require('../core/node-internals')
const { setImmediate } = require('../core/timers')
const { bodyError, cutBodyError, reportClientError, resetError, timeoutError } = require('./client-error')
const { Handover } = require('./handover')
const { nodeError } = require('./node-error')
const { kConnection } = require('./socket')
const { Timeouts } = require('./timeouts')

/**
 * @typedef {import('./reply').Reply} Reply
 * @typedef {import('./reply').Callback} Callback
 */

class HttpConnection extends RawConnection {
  bytesRead = 0
  bytesWritten = 0
  requests = 0
  /** @type {object | null} */
  peer = null
  /** More than one only on HTTP/2 and 3, or while a pipelined reply is being written. @type {Reply[]} */
  replies = []
  timeouts = new Timeouts(this)
  handover = new Handover(this)
  /** `clientError` has been emitted. */
  hasFailed = false
  /** The engine parses its next request. */
  isOnEngine = true
  /** Replies can still be sent. */
  isWritable = true
  /** Its socket has a descriptor of its own, and the engine only counts it. */
  isDetached = false
  /** The engine is closing it already, and must be left to send its last words. */
  #isClosing = false
  /** @type {Callback | null} */
  #onWritten = null
  /** The socket's write or end that waits, for the replies or for the descriptor. @type {(() => void) | null} */
  #waiting = null

  /**
   * @param {import('./server-state').ServerState} state
   * @param {import('../core/exchange/event-queue').EventQueue} queue
   * @param {number} handle
   * @param {string} facts
   * @param {typeof import('./socket').Socket} Socket
   */
  constructor(state, queue, handle, facts, Socket) {
    super(queue, handle)
    this.state = state
    this.facts = facts
    this.socket = new Socket(this)
    this.socket.on('error', onSocketError).on('timeout', onSocketTimeout)
  }

  /** @param {string} name */
  fact(name) {
    return findField(this.facts, `\n${name}:`, 0)
  }

  /** @param {number} bytes */
  noteRead(bytes) {
    this.bytesRead += bytes
    this.timeouts.touch()
  }

  /** @param {number} bytes */
  noteWritten(bytes) {
    this.bytesWritten += bytes
    this.timeouts.touch()
  }

  /** @param {Reply} reply */
  adopt(reply) {
    this.requests++
    this.replies.push(reply)
    this.socket[kHttpMessage] = reply.res
  }

  /** @param {Reply} reply */
  release(reply) {
    const { replies, socket } = this
    const at = replies.indexOf(reply)
    if (at === -1) return
    const last = /** @type {Reply} */ (replies.pop())
    if (last !== reply) replies[at] = last
    if (socket[kHttpMessage] === reply.res) socket[kHttpMessage] = null
    if (replies.length > 0) return
    this.timeouts.onIdle()
    if (this.#waiting !== null) this.proceed()
  }

  /** Lets the write or end that waits try again. */
  proceed() {
    const waiting = this.#waiting
    this.#waiting = null
    waiting?.()
  }

  /** The reply that has finished was the last, so the engine closes it. */
  closeAfterReply() {
    this.#isClosing = true
    this.socket.destroySoon()
  }

  /**
   * The engine has given a reply up.
   * @param {Reply} reply
   */
  onAborted(reply) {
    if (reply.req.httpVersionMajor > 1) return reply.abort(/** @type {Error} */ (reply.exchange.abortReason))
    this.isWritable = false
    // The close that follows knows why. After `socket.end()`, it comes when the client has ended too.
    if (this.socket.writableEnded) return
    setImmediate(() => {
      this.#isClosing = true
      this.socket.destroy()
    })
  }

  /** The engine parses no more of its requests, so its errors and timeouts are for whoever takes it. */
  leaveEngine() {
    this.isOnEngine = false
    this.timeouts.dropHead()
    this.socket.off('error', onSocketError).off('timeout', onSocketTimeout)
  }

  onPipelineBlocked() {
    this.handover.onPipelineBlocked()
  }

  /**
   * @param {Buffer} head
   * @param {boolean} isHttp
   */
  onOpen(head, isHttp) {
    this.handover.onOpen(head, isHttp)
  }

  /**
   * @param {number | null} descriptor
   * @param {Buffer} head
   */
  onDetached(descriptor, head) {
    this.handover.onDetached(descriptor, head)
  }

  /** The real socket is closing, so the engine need count it no longer. */
  closeDetached() {
    if (this.#isClosing) return
    this.#isClosing = true
    this.close()
  }

  read() {
    if (!this.isOnEngine) this.resume()
  }

  /**
   * @param {Uint8Array} piece
   * @param {Callback} done
   */
  write(piece, done) {
    const { socket, handover } = this
    const [reply] = this.replies
    const followsReply = reply && handover.isOnNode && (socket[kHttpMessage] || reply.res[kHeaderSent])
    if (handover.isDetaching || followsReply) {
      this.#waiting = () => socket._write(/** @type {Buffer} */ (piece), 'binary', done)
      return
    }
    if (this.isOnEngine && reply?.req.httpVersionMajor === 1) {
      // A handler that writes to the socket of a request for an upgrade is accepting it by hand.
      if (reply.req.headers.upgrade && !reply.res.headersSent && !this.hasFailed) {
        handover.upgradeByHand(reply.exchange)
      } else if (reply.takeFromSocket(piece, done)) return
    }
    this.noteWritten(piece.length)
    if (this.writeAside(piece)) done()
    else this.#onWritten = done
  }

  /** @param {Callback} done */
  end(done) {
    if (this.#isClosing) return done()
    for (const reply of this.replies) reply.flush()
    if (this.handover.isDetaching || this.replies.some((reply) => reply.ended || reply.req.httpVersionMajor > 1)) {
      this.#waiting = () => this.socket._final(done)
      return
    }
    this.isWritable = false
    this.#onWritten = done
    this.shutDown()
  }

  /**
   * Follows the socket's `destroy`.
   * @param {boolean} resets
   */
  destroy(resets) {
    const replies = this.replies.splice(0)
    this.#waiting = this.#onWritten = null
    this.handover.cancel()
    this.timeouts.dropHead()
    const cut = replies.filter((reply) => !reply.finishIfSent())
    const reason = cut.length > 0 ? nodeError('ECONNRESET', 'aborted') : undefined
    this.isWritable = false
    if (!this.#isClosing) {
      this.#isClosing = true
      if (resets) this.reset()
      for (const { exchange } of cut) if (!exchange.ended) exchange.abort(reason)
      this.close()
    }
    if (reason === undefined) return
    this.socket.prependOnceListener('close', () => {
      for (const reply of cut) reply.exchange.runInAsyncScope(reply.abort, reply, reason)
    })
  }

  /** @param {Buffer} piece */
  onData(piece) {
    this.noteRead(piece.length)
    if (piece.length > 0 && !this.socket.destroyed && !this.socket.push(piece)) this.pause()
  }

  /** @param {boolean} [cutsBody] */
  onInputEnd(cutsBody = this.replies.some(isIncomplete)) {
    const { socket } = this
    if (socket.destroyed || socket.readableEnded) return
    if (this.isOnEngine) socket.prependOnceListener('end', () => this.#afterInput(cutsBody))
    socket.push(null)
    // As in Node, the end is noticed though nobody reads.
    socket.read(0)
  }

  /** @param {boolean} cutsBody */
  #afterInput(cutsBody) {
    const { replies, socket } = this
    if (cutsBody) reportClientError(this, cutBodyError())
    else if (!this.state.server.httpAllowHalfOpen || replies.length === 0) socket.end()
  }

  onDrain() {
    const done = this.#onWritten
    this.#onWritten = null
    this.timeouts.touch()
    done?.()
  }

  /** @param {string} fault */
  onBodyRefused(fault) {
    if (this.socket.destroyed || !this.isWritable) return
    const error = bodyError(fault)
    if (error?.code === 'HPE_INVALID_EOF_STATE') this.onInputEnd(true)
    else if (error) reportClientError(this, error)
    else this.socket.destroy(resetError())
  }

  /** @param {Buffer} piece */
  onHeadProgress(piece) {
    if (!this.socket.destroyed) this.timeouts.onHeadProgress(piece)
  }

  onHeadOverdue() {
    if (!this.socket.destroyed) reportClientError(this, timeoutError())
  }

  onKeepAliveExpired() {
    if (!this.socket.destroyed) this.timeouts.onKeepAliveExpired()
  }

  /**
   * @param {number} silence
   * @param {boolean} isBusy
   */
  onOutputReport(silence, isBusy) {
    this.timeouts.onOutputReport(silence, isBusy)
  }

  /** @param {number} cause */
  onClose(cause) {
    const { socket } = this
    const wasClosing = this.#isClosing
    this.#isClosing = true
    this.state.forget(this)
    if (socket.destroyed || (wasClosing && this.isDetached)) return
    if (cause === CloseCause.FAILED) {
      // A tunnel whose owner does not listen for errors must not cost the process.
      socket.destroy(socket.listenerCount('error') > 0 ? resetError() : undefined)
    } else if (this.isOnEngine) {
      const hasEnded = cause === CloseCause.INPUT_ENDED || (socket.writableFinished && !wasClosing)
      this.onDrain()
      const isHeard = this.replies.length > 0 || socket.listenerCount('end') > 1 || socket.listenerCount('finish') > 0
      if (!hasEnded || !isHeard || socket.readableEnded) return void socket.destroy()
      socket.once('end', () => socket.destroySoon())
      this.onInputEnd()
    } else if (cause !== CloseCause.ORDINARY || !this.hasInputEnded || !socket.writableEnded) {
      socket.destroy()
    }
    // Otherwise both directions have ended, and the stream closes once what it holds has been read.
  }
}

/** @param {Reply} reply */
const isIncomplete = ({ req, exchange }) => exchange.isBodyArriving || (!req.complete && exchange.abortReason !== null)

/**
 * @this {import('./socket').Socket}
 * @param {Error} error
 */
function onSocketError(error) {
  if (!this[kConnection].hasFailed) reportClientError(this[kConnection], error)
}

/** @this {import('./socket').Socket} */
function onSocketTimeout() {
  this[kConnection].timeouts.announce()
}

module.exports = { HttpConnection }

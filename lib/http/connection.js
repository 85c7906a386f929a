'use strict'
// One connection between the engine and its socket object: the replies in progress on it, its raw
// bytes, and the ways in which it ends.

const { findField } = require('../core/exchange/fields')
const { RawConnection } = require('../core/exchange/raw-connection')
const { CloseCause } = require('../core/exchange/records')
const { parseError, reportClientError } = require('./client-error')
const { kHeader, kHttpMessage, kRefreshTimer } = require('../core/node-internals')
const { nodeError } = require('./node-error')
const { kConnection } = require('./socket')

/**
 * @typedef {import('./reply').Reply} Reply
 * @typedef {import('./reply').Callback} Callback
 * @typedef {import('../core/exchange/exchange').Exchange} Exchange
 */

class HttpConnection extends RawConnection {
  bytesRead = 0
  bytesWritten = 0
  requests = 0
  /** @type {object | null} */
  peer = null
  /** More than one only on HTTP/2 and 3, or while a pipelined reply is being written. @type {Reply[]} */
  replies = []
  /** `clientError` has been emitted. */
  hasFailed = false
  /** It has left HTTP, or is about to. */
  isTunnel = false
  /** The engine is closing it already, and must be left to send its last words. */
  #isClosing = false
  /** @type {((head: Buffer) => void) | null} */
  #onOpen = null
  /** @type {Callback | null} */
  #onWritten = null
  /** An `end` that waits for a reply. @type {(() => void) | null} */
  #onIdle = null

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
    this.#touch()
  }

  /** @param {number} bytes */
  noteWritten(bytes) {
    this.bytesWritten += bytes
    this.#touch()
  }

  #touch() {
    const socket = /** @type {any} */ (this.socket)
    if (socket.timeout) socket[kRefreshTimer]()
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
    // A timeout that a handler set was for its own request.
    if (socket.timeout !== undefined && socket.timeout !== this.state.server.timeout && !this.isTunnel) {
      socket.setTimeout(this.state.server.timeout || 0)
    }
    this.#onIdle?.()
  }

  /**
   * The engine has given a reply up.
   * @param {Reply} reply
   */
  onAborted(reply) {
    const reason = /** @type {Error} */ (reply.exchange.abortReason)
    if (reply.req.httpVersionMajor > 1) return reply.abort(reason)
    this.#isClosing = true
    this.socket.destroy()
  }

  /**
   * A response whose own status is 1xx. Nothing can follow it, so the connection ends.
   * @param {Reply} reply
   */
  endWithInterim({ res, exchange }) {
    if (exchange.version !== '1.1') return exchange.abort()
    this.socket.end(`${res[kHeader].replace(/\r?\n/g, '\r\n')}\r\n`, 'latin1')
  }

  /**
   * Ends HTTP on the connection.
   * @param {Exchange} exchange the request that asked for it
   * @param {(head: Buffer) => void} onOpen gets the bytes that came behind the request
   */
  upgrade(exchange, onOpen) {
    this.#upgradeConnection()
    this.#onOpen = (head) => exchange.runInAsyncScope(onOpen, null, head)
    this.takeOver(exchange)
  }

  #upgradeConnection() {
    this.isTunnel = true
    this.socket.off('error', onSocketError).off('timeout', onSocketTimeout)
  }

  read() {
    if (this.isTunnel) this.resume()
  }

  /**
   * @param {string | Uint8Array} piece
   * @param {Callback} done
   */
  write(piece, done) {
    const [reply] = this.replies
    // A handler that writes to the socket of a request for an upgrade is accepting it by hand.
    if (!this.isTunnel && reply?.req.httpVersionMajor === 1 && reply.req.headers.upgrade && !reply.res.headersSent) {
      this.upgrade(reply.exchange, (head) => this.onData(head))
    }
    this.noteWritten(piece.length)
    if (this.writeAside(piece)) done()
    else this.#onWritten = done
  }

  /** @param {Callback} done */
  end(done) {
    const end = () => {
      this.#onIdle = null
      this.#onWritten = done
      this.shutDown()
    }
    for (const reply of this.replies) reply.flush()
    if (this.replies.some((reply) => (reply.ended && reply.status >= 200) || reply.req.httpVersionMajor > 1)) {
      this.#onIdle = end
    } else end()
  }

  /** Follows the socket's `destroy`. */
  destroy() {
    const replies = this.replies.splice(0)
    const reason = nodeError('ECONNRESET', 'aborted')
    this.#onIdle = this.#onOpen = this.#onWritten = null
    if (!this.#isClosing) {
      this.#isClosing = true
      for (const { exchange } of replies) if (!exchange.ended) exchange.abort(reason)
      this.close()
    }
    // A reply that is with the engine whole has finished, whatever becomes of the socket.
    const cut = replies.filter(({ ended, exchange }) => !ended || !exchange.isClosed || exchange.abortReason)
    if (cut.length === 0) return
    this.socket.prependOnceListener('close', () => {
      for (const reply of cut) reply.exchange.runInAsyncScope(reply.abort, reply, reason)
    })
  }

  /** @param {Buffer} head */
  onOpen(head) {
    const onOpen = this.#onOpen
    this.#onOpen = null
    onOpen?.(head)
    this.resume()
  }

  /** @param {Buffer} piece */
  onData(piece) {
    this.noteRead(piece.length)
    if (piece.length > 0 && !this.socket.destroyed && !this.socket.push(piece)) this.pause()
  }

  onInputEnd() {
    this.socket.push(null)
    // As in Node, the end is noticed though nobody reads.
    this.socket.read(0)
  }

  onDrain() {
    const done = this.#onWritten
    this.#onWritten = null
    this.#touch()
    done?.()
  }

  /**
   * @param {number} cause
   * @param {string} message
   */
  onRefused(cause, message) {
    if (!this.socket.destroyed) reportClientError(this, parseError(cause, message))
  }

  /** @param {number} cause */
  onClose(cause) {
    const { socket } = this
    this.#isClosing = true
    this.state.forget(this)
    if (socket.destroyed) return
    if (cause === CloseCause.FAILED) {
      // A tunnel whose owner does not listen for errors must not cost the process.
      const hasListener = socket.listenerCount('error') > 0
      socket.destroy(
        hasListener ? Object.assign(nodeError('ECONNRESET', 'read ECONNRESET'), { syscall: 'read' }) : undefined,
      )
    } else if (!this.isTunnel) {
      this.onDrain()
      if (socket.listenerCount('end') > 1) socket.emit('end')
      socket.destroy()
    } else if (cause !== CloseCause.ORDINARY || !this.hasInputEnded || !socket.writableEnded) {
      socket.destroy()
    }
    // Otherwise both directions have ended, and the stream closes once what it holds has been read.
  }
}

/**
 * @this {import('./socket').Socket}
 * @param {Error} error
 */
function onSocketError(error) {
  if (!this[kConnection].hasFailed) this.server.emit('clientError', error, this)
}

/** @this {import('./socket').Socket} */
function onSocketTimeout() {
  const { replies, requests, state } = this[kConnection]
  // The engine times the wait between requests, and a reply that it is writing by itself.
  if (replies.length === 0 ? requests > 0 && state.keepAliveTimeout > 0 : replies.every(({ ended }) => ended)) return
  let hasListener = false
  for (const { req, res } of [...replies]) {
    if (!req.complete && req.emit('timeout', this)) hasListener = true
    if (res.emit('timeout', this)) hasListener = true
  }
  if (!this.server.emit('timeout', this) && !hasListener) this.destroy()
}

module.exports = { HttpConnection }

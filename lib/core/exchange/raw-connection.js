'use strict'
// A connection as bytes: what is written beside HTTP/1, and both directions once HTTP has ended on it.

const native = require('../../native')
const { CloseCause, Kind, PIECE_OVERHEAD, TUNNEL_WINDOW } = require('./records')

/** `writeAside` gives false from here on. */
const HIGH_WATER_MARK = 64 * 1024

/**
 * @typedef {object} ConnectionObserver
 * @property {(head: Buffer) => void} onOpen HTTP has ended; `head` is what had been read past the request
 * @property {(piece: Buffer) => void} onData
 * @property {() => void} onInputEnd
 * @property {() => void} onDrain after `writeAside` gave false, and when `shutDown` is done
 * @property {(cause: number, reason: string) => void} onRefused a head was malformed or late, and is not answered yet
 * @property {(cause: number) => void} onClose with one of `CloseCause`
 */

class RawConnection {
  hasInputEnded = false
  #backlog = 0
  #hasWritten = false
  #isShuttingDown = false
  #isPaused = false
  #unacknowledged = 0
  #queue
  #handle

  /**
   * @param {import('./event-queue').EventQueue} queue
   * @param {number} handle
   */
  constructor(queue, handle) {
    this.#queue = queue
    this.#handle = handle
    queue.watch(handle, this)
  }

  /** A subclass has the methods. */
  get #observer() {
    return /** @type {ConnectionObserver} */ (/** @type {unknown} */ (this))
  }

  /**
   * Ends HTTP without a reply. `onOpen` follows, unless the connection closes first.
   * @param {import('./exchange').Exchange} exchange
   */
  takeOver(exchange) {
    native.openTunnel(this.#queue.attachment, exchange.handle)
    exchange.handOver()
  }

  /**
   * Writes after what HTTP has written so far. False means: wait for `onDrain`.
   * @param {string | Uint8Array} piece
   */
  writeAside(piece) {
    this.#hasWritten = true
    this.#backlog += native.writeRaw(this.#queue.attachment, this.#handle, piece)
    return this.#backlog < HIGH_WATER_MARK
  }

  /** Ends the output, after what has been written. */
  shutDown() {
    this.#isShuttingDown = true
    native.endRaw(this.#queue.attachment, this.#handle, false)
  }

  /** What `writeAside` has accepted still gets a moment to leave, as it would from a socket's buffer. */
  close() {
    if (this.#hasWritten) native.endRaw(this.#queue.attachment, this.#handle, true)
    else native.destroyConnection(this.#queue.attachment, this.#handle)
  }

  pause() {
    this.#isPaused = true
  }

  resume() {
    this.#isPaused = false
    this.#acknowledge()
  }

  #acknowledge() {
    if (this.#isPaused || this.#unacknowledged < TUNNEL_WINDOW / 2) return
    native.grantRaw(this.#queue.attachment, this.#handle, this.#unacknowledged)
    this.#unacknowledged = 0
  }

  /**
   * @param {number} kind
   * @param {number} value
   * @param {Buffer} payload
   */
  receive(kind, value, payload) {
    const observer = this.#observer
    switch (kind) {
      case Kind.TUNNEL_OPENED:
        return observer.onOpen(payload)
      case Kind.TUNNEL_DATA:
        this.#unacknowledged += PIECE_OVERHEAD + payload.length
        observer.onData(payload)
        return this.#acknowledge()
      case Kind.TUNNEL_INPUT_ENDED:
        this.hasInputEnded = true
        return observer.onInputEnd()
      case Kind.RAW_WRITTEN:
        this.#backlog -= value
        if (this.#backlog < HIGH_WATER_MARK && !this.#isShuttingDown) observer.onDrain()
        return
      case Kind.RAW_SHUT_DOWN:
        return observer.onDrain()
      case Kind.HEAD_REFUSED:
        return observer.onRefused(value, payload.toString())
      case Kind.CONNECTION_CLOSED:
        this.#queue.unwatch(this.#handle)
        return observer.onClose(value)
    }
  }

  abandon() {
    this.#observer.onClose(CloseCause.ORDINARY)
  }
}

module.exports = { RawConnection }

'use strict'
// A connection as bytes: what is written beside HTTP/1, and both directions once HTTP has ended on it.

const native = require('../../native')
const { CloseCause, Kind, PIECE_OVERHEAD, TUNNEL_WINDOW } = require('./records')

/** `writeAside` gives false from here on. */
const HIGH_WATER_MARK = 64 * 1024

/**
 * @typedef {object} ConnectionObserver
 * @property {(head: Buffer, isHttp: boolean) => void} onOpen the engine's HTTP has ended, and `head` is what it had
 *   not parsed: the start of a request, or what follows an upgrade. `startReading` or `detach` must follow
 * @property {(descriptor: number | null, rest: Buffer) => void} onDetached without a descriptor, the tunnel goes on
 * @property {(piece: Buffer) => void} onData
 * @property {() => void} onInputEnd
 * @property {() => void} onDrain after `writeAside` gave false, and when `shutDown` is done
 * @property {(reason: string) => void} onBodyRefused the request is not answered yet
 * @property {(piece: Buffer) => void} onHeadProgress
 * @property {() => void} onHeadOverdue
 * @property {() => void} onKeepAliveExpired
 * @property {() => void} onPipelineBlocked
 * @property {(silence: number, isBusy: boolean) => void} onOutputReport the milliseconds since a long write last moved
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

  /** Closes it so that the client sees an error. */
  reset() {
    native.resetConnection(this.#queue.attachment, this.#handle)
  }

  /**
   * @param {boolean} isOn
   * @param {number} seconds zero for the operating system's own
   */
  setKeepAlive(isOn, seconds) {
    native.setKeepAlive(this.#queue.attachment, this.#handle, isOn, seconds)
  }

  /** `onOutputReport` follows. */
  askForOutputReport() {
    native.reportOutput(this.#queue.attachment, this.#handle)
  }

  /**
   * Says who parses the next request. For Node, `onOpen` follows once the one in progress is over.
   * @param {boolean} isForNode
   */
  claim(isForNode) {
    native.claimConnection(this.#queue.attachment, this.#handle, isForNode)
  }

  /** As `claim(true)`, but `onData` need not wait. */
  readPipelined() {
    native.readPipelined(this.#queue.attachment, this.#handle)
  }

  startReading() {
    native.grantRaw(this.#queue.attachment, this.#handle, TUNNEL_WINDOW)
  }

  /** Asks for the socket of a tunnel without TLS. Nothing may be written until `onDetached`, and `close` must follow. */
  detach() {
    this.#hasWritten = true
    native.detachSocket(this.#queue.attachment, this.#handle)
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
        return observer.onOpen(payload, value === 1)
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
      case Kind.SOCKET_DETACHED:
        return observer.onDetached(native.takeSocket(this.#queue.attachment, this.#handle), payload)
      case Kind.BODY_REFUSED:
        return observer.onBodyRefused(payload.toString())
      case Kind.HEAD_PROGRESS:
        return observer.onHeadProgress(payload)
      case Kind.HEAD_OVERDUE:
        return observer.onHeadOverdue()
      case Kind.KEEP_ALIVE_EXPIRED:
        return observer.onKeepAliveExpired()
      case Kind.PIPELINE_BLOCKED:
        return observer.onPipelineBlocked()
      case Kind.OUTPUT_REPORT:
        return observer.onOutputReport(value >> 1, (value & 1) === 1)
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

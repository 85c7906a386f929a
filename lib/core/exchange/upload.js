'use strict'
// A request body that arrives after its head. The engine sends only what was granted, so the
// pieces that wait here are bounded by the window.

const native = require('../../native')
const { PIECE_OVERHEAD, SHARED_GRANT_STEP } = require('./records')

/** Added to the engine's own first 64 KiB once the body is read. */
const WINDOW = 192 * 1024
const GRANT_STEP = 64 * 1024

/**
 * @typedef {object} BodySink
 * @property {(piece: Buffer) => boolean} data false pauses the body until `resumeBody()`
 * @property {(trailers: string) => void} end `trailers` is for `forEachField`
 * @property {(error: Error) => void} fail
 * @property {boolean} [wantsWhole] it never pauses, and has checked the declared length against its limit
 */

class Upload {
  /** It has had a reader, so a client that waited for `100 Continue` has been sent that. */
  isInvited = false
  /** @type {Buffer[]} */
  #pieces = []
  /** The trailers once it is whole, or why it never will be. @type {string | Error | null} */
  #outcome = null
  /** @type {BodySink | null} */
  #sink = null
  #paused = false
  #consumed = 0
  #queue
  #handle
  #grantStep

  /**
   * @param {import('./event-queue').EventQueue} queue
   * @param {number} handle
   * @param {boolean} isShared other bodies draw on its connection's budget, so its window may be small
   */
  constructor(queue, handle, isShared) {
    this.#grantStep = isShared ? SHARED_GRANT_STEP : GRANT_STEP
    this.#queue = queue
    this.#handle = handle
  }

  get isArriving() {
    return this.#outcome === null
  }

  get isBeingRead() {
    return this.#sink !== null
  }

  /** @param {BodySink} sink */
  read(sink) {
    this.#sink = sink
    this.isInvited = true
    if (sink.wantsWhole && this.isArriving) native.gatherUpload(this.#queue.attachment, this.#handle)
    this.#grant(WINDOW)
    this.#deliver()
  }

  resume() {
    if (!this.#paused) return
    this.#paused = false
    this.#deliver()
  }

  /** @param {Buffer} piece */
  push(piece) {
    if (!this.isArriving) return
    this.#pieces.push(piece)
    this.#deliver()
  }

  /** @param {string | Error} outcome */
  settle(outcome) {
    if (!this.isArriving) return
    this.#outcome = outcome
    if (typeof outcome !== 'string') this.#pieces = []
    this.#deliver()
  }

  #deliver() {
    const sink = this.#sink
    if (sink === null) return
    while (!this.#paused && this.#pieces.length > 0) {
      const piece = /** @type {Buffer} */ (this.#pieces.shift())
      this.#consumed += PIECE_OVERHEAD + piece.length
      if (!sink.data(piece)) this.#paused = true
    }
    if (this.#consumed >= this.#grantStep) {
      this.#grant(this.#consumed)
      this.#consumed = 0
    }
    if (this.#outcome === null || this.#pieces.length > 0 || this.#sink === null) return
    this.#sink = null
    if (typeof this.#outcome === 'string') sink.end(this.#outcome)
    else sink.fail(this.#outcome)
  }

  /** @param {number} bytes */
  #grant(bytes) {
    if (!this.isArriving) return
    native.grant(this.#queue.attachment, this.#handle, bytes)
  }
}

module.exports = { Upload }

'use strict'
// Reads a request's body, whole or piece by piece. Nothing is asked of the client until someone reads, and the client
// is paused while nobody does. After `keep()`, the body can still be read after the reply, within the limits below.

const { clearTimeout, setTimeout } = require('node:timers')
const { ByteQueue, SMALL_PIECE } = require('./byte-queue')

/** How much waits for a reader that may come after the reply. A longer body is discarded. */
const KEPT_UNREAD = 1024 * 1024
/** After the reply, how long a reader may hold the connection up by not reading. */
const READER_TIMEOUT = 5000

class BodyReader {
  #queue = new ByteQueue()
  #received = 0
  /** The client is paused once this much waits. */
  #highWaterMark = 0
  /** A reader is woken once this much waits, or at the end. */
  #lowWaterMark = 1
  #limit = Infinity
  /** True once it is whole. @type {boolean | Error} */
  #outcome = false
  #isClaimed = false
  #isKept = false
  #isCollected = false
  /** @type {(() => void) | null} */
  #wake = null
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  #exchange
  #tooLarge

  /**
   * @param {import('../exchange/exchange').Exchange} exchange
   * @param {(limit: number) => Error} tooLarge makes the error for a body that is over its `cap`
   */
  constructor(exchange, tooLarge) {
    this.#exchange = exchange
    this.#tooLarge = tooLarge
  }

  get hasReader() {
    return this.#isCollected
  }

  /** @param {number} limit for a reader that holds the whole body in memory */
  cap(limit) {
    this.#limit = limit
    if (Math.max(this.#received, this.#declaredLength()) > limit) this.cancel(this.#tooLarge(limit))
  }

  /** For a reader that keeps each piece that `next` gives it: only the last will be small. */
  avoidSmallPieces() {
    this.#lowWaterMark = Math.max(this.#lowWaterMark, SMALL_PIECE)
    this.#highWaterMark = Math.max(this.#highWaterMark, SMALL_PIECE)
  }

  async collect() {
    this.#isCollected = true
    this.#highWaterMark = this.#lowWaterMark = Infinity
    this.#flow()
    while (this.#outcome === false) await this.#change()
    if (this.#outcome !== true) throw this.#outcome
    return this.#queue.take()
  }

  /** The bytes that have arrived since the last call, or null after the end. */
  async next() {
    const queue = this.#queue
    const mustWait = () => queue.size < this.#lowWaterMark && this.#outcome === false
    // In each round, since the mark may have risen while the client was paused.
    while (mustWait()) {
      this.#flow()
      if (mustWait()) await this.#change()
    }
    if (this.#outcome instanceof Error) throw this.#outcome
    this.#timer?.refresh()
    return queue.size === 0 ? null : queue.take()
  }

  /** @param {Error} error what reading gives from now on, also for a body that is whole but has not been read */
  cancel(error) {
    if (this.#outcome === true) this.#outcome = false
    this.#settle(error)
    this.#exchange.discardBody()
  }

  /** The reply is about to be given, and the engine would discard a body that nobody has claimed. */
  keep() {
    const isWanted = this.#isClaimed || this.hasReader
    if (!isWanted && (this.#exchange.expectsContinue || this.#declaredLength() > KEPT_UNREAD)) return
    this.#isKept = true
    this.#highWaterMark = Math.max(this.#highWaterMark, KEPT_UNREAD)
    this.#flow()
  }

  // `wantsWhole`, `data`, `end` and `fail` are the exchange's `BodySink`.

  get wantsWhole() {
    return this.#isCollected
  }

  /** @param {Buffer} piece */
  data(piece) {
    if (this.#outcome !== false || piece.length === 0) return true
    this.#received += piece.length
    this.#queue.push(piece)
    if (this.#received > this.#limit) this.cancel(this.#tooLarge(this.#limit))
    if (this.#queue.size >= this.#lowWaterMark) this.#wake?.()
    if (this.#queue.size <= this.#highWaterMark) return true
    if (this.#isKept) this.#awaitReader()
    return false
  }

  end() {
    this.#settle(true)
  }

  /** @param {Error} error */
  fail(error) {
    this.#settle(error)
  }

  #awaitReader() {
    if (this.#exchange.ended && !this.hasReader) return this.#exchange.discardBody()
    this.#timer ??= setTimeout(() => {
      if (!this.#exchange.ended) this.#timer?.refresh()
      else if (this.#queue.size > this.#highWaterMark) this.#exchange.discardBody()
    }, READER_TIMEOUT).unref()
    this.#timer.refresh()
  }

  #declaredLength() {
    return Number(this.#exchange.header('content-length')) || 0
  }

  #flow() {
    if (this.#outcome !== false) return
    if (this.#isClaimed) return this.#exchange.resumeBody()
    this.#isClaimed = true
    this.#exchange.readBody(this)
  }

  /** @returns {Promise<void>} */
  #change() {
    return new Promise((resolve) => {
      this.#wake = resolve
    })
  }

  /** @param {true | Error} outcome */
  #settle(outcome) {
    if (this.#outcome !== false) return
    this.#outcome = outcome
    if (outcome !== true) this.#queue.clear()
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#wake?.()
  }
}

module.exports = { BodyReader }

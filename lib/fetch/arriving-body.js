'use strict'
// A request body that did not come with its head. Nothing is asked of the client until it is read,
// and it can still be read after the reply, within the limits below.

const { clearTimeout, setTimeout } = require('node:timers')
const { codedError } = require('../core/errors')
const { closeBytes } = require('./body')

/** How much waits for a reader that may come after the reply. A longer body is discarded. */
const KEPT_UNREAD = 1024 * 1024
/** After the reply, how long a reader may hold the connection up by not reading. */
const READER_PATIENCE = 5000

/** @param {number} limit */
function tooLarge(limit) {
  const error = codedError('UNODE_BODY_TOO_LARGE', `The request body is over the limit of ${limit} bytes`)
  // H3 and Elysia look for the first, and Hono for the second.
  return Object.assign(error, { status: 413, getResponse: () => new Response(error.message, { status: 413 }) })
}

class ArrivingBody {
  isReadOnce = true
  /** @type {Buffer[]} */
  #pieces = []
  #waiting = 0
  #received = 0
  /** The client is paused once this much waits. */
  #room = 0
  #limit = Infinity
  /** True once it is whole. @type {boolean | Error} */
  #outcome = false
  #isClaimed = false
  #isKept = false
  #isCollected = false
  /** @type {ReadableStream | null} */
  #stream = null
  /** @type {(() => void) | null} */
  #wake = null
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  #exchange

  /** @param {import('../core/exchange/exchange').Exchange} exchange */
  constructor(exchange) {
    this.#exchange = exchange
  }

  /** Someone has begun to read, or holds the stream in order to. */
  get hasReader() {
    return this.#isCollected || this.#stream?.locked === true
  }

  /** @param {number} limit for a reader that holds the whole body in memory */
  cap(limit) {
    this.#limit = limit
    if (Math.max(this.#received, this.#declaredLength()) > limit) this.#giveUp(tooLarge(limit))
  }

  async collect() {
    this.#isCollected = true
    this.#room = Infinity
    this.#flow()
    while (this.#outcome === false) await this.#change()
    if (this.#outcome !== true) throw this.#outcome
    const pieces = this.#pieces.splice(0)
    return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)
  }

  stream() {
    this.#stream = new ReadableStream({
      type: 'bytes',
      pull: async (controller) => {
        if (this.#pieces.length === 0) this.#flow()
        while (this.#pieces.length === 0 && this.#outcome === false) await this.#change()
        if (this.#outcome instanceof Error) throw this.#outcome
        const piece = this.#pieces.shift()
        if (piece === undefined) return closeBytes(controller)
        this.#waiting -= piece.length
        this.#timer?.refresh()
        // A byte stream takes the memory that it is given, and a piece may share its own.
        controller.enqueue(new Uint8Array(piece))
      },
      cancel: () => this.#giveUp(codedError('UNODE_BODY_DISCARDED', 'The request body was cancelled')),
    })
    return this.#stream
  }

  /** The reply is about to be given, and the engine would discard a body that nobody has claimed. */
  keep() {
    const isWanted = this.#isClaimed || this.hasReader
    if (!isWanted && (this.#exchange.expectsContinue || this.#declaredLength() > KEPT_UNREAD)) return
    this.#isKept = true
    this.#room = Math.max(this.#room, KEPT_UNREAD)
    this.#flow()
  }

  /** @param {Buffer} piece */
  data(piece) {
    if (this.#outcome !== false || piece.length === 0) return true
    this.#received += piece.length
    this.#waiting += piece.length
    this.#pieces.push(piece)
    if (this.#received > this.#limit) this.#giveUp(tooLarge(this.#limit))
    if (!this.#isCollected) this.#wake?.()
    if (this.#waiting <= this.#room) return true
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
      else if (this.#waiting > this.#room) this.#exchange.discardBody()
    }, READER_PATIENCE).unref()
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

  /** @param {Error} error */
  #giveUp(error) {
    // Also for a body that is whole, but has not been read.
    if (this.#outcome === true) this.#outcome = false
    this.#settle(error)
    this.#exchange.discardBody()
  }

  /** @param {true | Error} outcome */
  #settle(outcome) {
    if (this.#outcome !== false) return
    this.#outcome = outcome
    if (outcome !== true) this.#pieces = []
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#wake?.()
  }
}

module.exports = { ArrivingBody }

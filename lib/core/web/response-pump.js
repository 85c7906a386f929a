'use strict'
// A Response's stream as the body of a reply. The stream is always read to its end or cancelled.

const { clearImmediate, clearTimeout, setImmediate, setTimeout } = require('node:timers')
const { inspect } = require('node:util')
const { asData } = require('../bytes')
const { codedError } = require('../errors')
const { pump } = require('../exchange/pump')
const { hasLength } = require('./head-lines')

/** Past this, a stream that has not ended in its first turn is not waited for. */
const MAX_GATHERED = 64 * 1024
/** How long a stream that has given its whole Content-Length may take to close. */
const CLOSE_TIMEOUT = 5000

/**
 * @typedef {object} Sender a front end's request context
 * @property {import('../exchange/exchange').Exchange} exchange
 * @property {() => import('../exchange/reply-observer').ReplyObserver} observer
 * @property {(error: unknown) => void} breakOff the stream failed after the head had gone
 * @property {() => void} [keepBody] has the request body outlive the reply
 */

/** @param {unknown} piece */
function toSendable(piece) {
  const data = asData(piece)
  if (data !== null) return data
  const message = `A response stream must give bytes or text, not ${inspect(piece, { depth: 0 })}`
  throw codedError('UNODE_INVALID_RESPONSE', message, { type: TypeError })
}

class Pump {
  /** Pieces that are held back with the head. @type {Buffer[] | null} */
  #gathered = null
  #gatheredSize = 0
  /** @type {NodeJS.Immediate | undefined} */
  #turnEnd
  #isRead = false
  #context
  #reader
  #status
  #head

  /**
   * @param {Sender} context
   * @param {ReadableStream} stream
   * @param {number} status
   * @param {string} head
   */
  constructor(context, stream, status, head) {
    this.#context = context
    this.#reader = stream.getReader()
    this.#status = status
    this.#head = head
    context.observer().listen((aborted) => this.#release(aborted))
  }

  /**
   * Never rejects.
   * @param {boolean} mayBeWhole a real Response hides even a string behind a stream. If that ends within this turn,
   *   before any head could have left, it is sent whole, with its length.
   * @param {(start: Uint8Array) => string} [chooseHead] for a byte stream whose head must wait for its first piece
   */
  async run(mayBeWhole, chooseHead) {
    const { exchange } = this.#context
    // The stream may be the request's own, which has only now got a reader.
    this.#context.keepBody?.()
    try {
      const start = chooseHead && (await this.#reader.read()).value
      if (chooseHead && start) this.#head = chooseHead(start)
      if (mayBeWhole) {
        this.#gathered = []
        this.#turnEnd = setImmediate(() => this.#begin())
      } else this.#begin()
      if (start) this.#write(start)
      const reader = { next: () => this.#reader.read() }
      const pieces = /** @type {AsyncIterable<unknown>} */ ({ [Symbol.asyncIterator]: () => reader })
      if (!exchange.ended && (await pump(this.#context, pieces, (piece) => this.#write(toSendable(piece))))) this.#end()
    } catch (error) {
      this.#begin()
      if (!exchange.ended) this.#context.breakOff(error)
    }
  }

  /** @param {boolean} aborted */
  #release(aborted) {
    if (this.#isRead) return
    if (aborted || !hasLength(this.#head)) cancel(this.#reader, this.#context)
    else this.#awaitClose()
  }

  /** The reply is whole at its last byte. Cancelling then would make the source's own `close()` throw. */
  async #awaitClose() {
    const timer = setTimeout(cancel, CLOSE_TIMEOUT, this.#reader, this.#context).unref()
    await this.#reader.read().catch(() => {})
    clearTimeout(timer)
    cancel(this.#reader, this.#context)
  }

  #begin() {
    const { exchange } = this.#context
    const pieces = this.#gathered ?? []
    this.#gathered = null
    clearImmediate(this.#turnEnd)
    exchange.begin(this.#status, this.#head)
    for (const piece of pieces) exchange.write(piece)
  }

  /** @param {string | Uint8Array} piece */
  #write(piece) {
    if (this.#gathered === null) return void this.#context.exchange.write(piece)
    // The first piece may be any size, as it may be the whole body.
    if (this.#gatheredSize > MAX_GATHERED) {
      this.#begin()
      return void this.#context.exchange.write(piece)
    }
    // A copy, since the stream may reuse its memory once the next piece is asked for.
    this.#gathered.push(Buffer.from(piece))
    this.#gatheredSize += piece.length + 1
  }

  #end() {
    const pieces = this.#gathered
    this.#isRead = true
    if (pieces === null) return this.#context.exchange.end()
    clearImmediate(this.#turnEnd)
    this.#context.exchange.reply(this.#status, this.#head, pieces.length === 1 ? pieces[0] : Buffer.concat(pieces))
  }
}

/**
 * Tells the source that no more is wanted. A failure to cancel is ignored, as the reply is already over.
 * @param {{ cancel(reason?: unknown): Promise<void> }} stream
 * @param {Sender} context
 */
function cancel(stream, context) {
  stream.cancel(context.exchange.abortReason ?? undefined).catch(() => {})
}

module.exports = { Pump, cancel }

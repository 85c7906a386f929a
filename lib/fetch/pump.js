'use strict'
// Sending a stream as a reply, no faster than the client reads.

const { clearImmediate, clearTimeout, setImmediate, setTimeout } = require('node:timers')
const { inspect } = require('node:util')
const { isAnyArrayBuffer } = require('node:util/types')
const { codedError } = require('../core/errors')
const { isWhole } = require('./body')
const { hasLength } = require('../core/web/head-lines')

/** Past this, a stream that has not ended in its first turn is not waited for. */
const MAX_GATHERED = 64 * 1024
/** How long a stream that has given its whole Content-Length may take to close. */
const CLOSE_PATIENCE = 5000

/** @param {unknown} piece */
function toSendable(piece) {
  if (isWhole(piece)) return piece
  if (ArrayBuffer.isView(piece)) return new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength)
  if (isAnyArrayBuffer(piece)) return new Uint8Array(piece)
  const message = `A response stream must give bytes or text, not ${inspect(piece, { depth: 0 })}`
  throw codedError('UNODE_INVALID_RESPONSE', message, { type: TypeError })
}

class Pump {
  /** Pieces that are held back with the head. @type {Buffer[] | null} */
  #gathered = null
  #gatheredSize = 0
  /** @type {NodeJS.Immediate | undefined} */
  #turnEnd
  /** @type {(() => void) | null} */
  #wake = null
  #context
  #reader
  #status
  #head

  /**
   * @param {import('./request-context').RequestContext} context
   * @param {ReadableStream} stream
   * @param {number} status
   * @param {string} head
   */
  constructor(context, stream, status, head) {
    this.#context = context
    this.#reader = stream.getReader()
    this.#status = status
    this.#head = head
    context.pump = this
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
    this.#context.keepBody()
    try {
      const start = chooseHead && (await this.#reader.read()).value
      if (chooseHead && start) this.#head = chooseHead(start)
      if (mayBeWhole) {
        this.#gathered = []
        this.#turnEnd = setImmediate(() => this.#begin())
      } else this.#begin()
      if (start) this.#write(start)
      while (!exchange.ended) {
        const { done, value } = await this.#reader.read()
        if (done) return this.#end()
        this.#write(toSendable(value))
        if (exchange.needsDrain && !exchange.ended) await this.#drained()
      }
    } catch (error) {
      this.#begin()
      if (!exchange.ended) this.#context.dispatcher.breakOff(this.#context, error)
    }
  }

  onDrain() {
    this.#wake?.()
  }

  /** @param {boolean} aborted */
  onClose(aborted) {
    this.#wake?.()
    if (aborted || !hasLength(this.#head)) cancel(this.#reader, this.#context)
    else this.#awaitClose()
  }

  /** The reply is whole at its last byte. Cancelling then would make the source's own `close()` throw. */
  async #awaitClose() {
    const timer = setTimeout(cancel, CLOSE_PATIENCE, this.#reader, this.#context).unref()
    await this.#reader.read().catch(() => {})
    clearTimeout(timer)
    cancel(this.#reader, this.#context)
  }

  /** @returns {Promise<void>} */
  #drained() {
    return new Promise((resolve) => {
      this.#wake = resolve
    })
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
    this.#context.pump = null
    if (pieces === null) return this.#context.exchange.end()
    clearImmediate(this.#turnEnd)
    this.#context.exchange.reply(this.#status, this.#head, pieces.length === 1 ? pieces[0] : Buffer.concat(pieces))
  }
}

/**
 * Tells the source that no more is wanted. What it says to that is no longer anyone's concern.
 * @param {{ cancel(reason?: unknown): Promise<void> }} stream
 * @param {import('./request-context').RequestContext} context
 */
function cancel(stream, context) {
  stream.cancel(context.exchange.abortReason ?? undefined).catch(() => {})
}

module.exports = { Pump, cancel }

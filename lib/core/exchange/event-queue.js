'use strict'
// This thread's end of a server: it takes batches of records and hands each to whom it concerns.
//
// A turn is one batch. Between two records, promises and ticks run as they would between two of
// Node's own requests, unless the first was answered outright. The next turn waits for the event
// loop to come round, so timers and other I/O are never starved.

const { setImmediate } = require('node:timers')
const native = require('../../native')
const { Exchange } = require('./exchange')
const { ATTACHED, Batch, Kind, Word } = require('./records')

const BATCH_SIZE = 128 * 1024
const NO_PAYLOAD = Buffer.alloc(0)
const resolved = Promise.resolve()
const { nextTick } = process

/**
 * What hears the events of one handle.
 * @typedef {object} Watcher
 * @property {(kind: number, value: number, payload: Buffer) => void} receive
 * @property {() => void} abandon the thread has left the server, so no further event will come
 *
 * @typedef {object} LaneHandlers
 * @property {(exchange: Exchange) => void} onRequest a throw is an uncaught exception
 * @property {(handle: number, facts: string, secure: boolean) => void} [onConnection]
 * @property {(refusal: number, facts: string) => void} [onRefusal]
 * @property {() => void} onDrained
 */

class Lane {
  /** @type {Map<number, Watcher>} */
  #watchers = new Map()
  #batch = new Batch(BATCH_SIZE)
  #position = 0
  #size = 0
  #flushDue = false
  #handlers
  /** Most exchanges are over before the next record is read, and so never join the watchers. @type {Exchange | null} */
  #newest = null

  /**
   * @param {number} serverId
   * @param {boolean} isOwner the server stops when its owner leaves
   * @param {LaneHandlers} handlers
   */
  constructor(serverId, isOwner, handlers) {
    this.#handlers = handlers
    this.seat = native.join(serverId, isOwner, this.#beginTurn)
  }

  /**
   * @param {number} handle
   * @param {Watcher} watcher
   */
  watch(handle, watcher) {
    this.#watchers.set(handle, watcher)
  }

  /** @param {number} handle */
  unwatch(handle) {
    if (handle !== this.#newest?.handle) this.#watchers.delete(handle)
  }

  /** @param {number} handle */
  watcher(handle) {
    return this.#watchers.get(handle)
  }

  /** Follows every command, so that the I/O threads are woken once for many. */
  flushSoon() {
    if (this.#flushDue) return
    this.#flushDue = true
    setImmediate(this.#flush)
  }

  leave() {
    native.leave(this.seat)
    this.#size = 0
    this.#watchNewest()
    for (const watcher of this.#watchers.values()) nextTick(() => watcher.abandon())
    this.#watchers.clear()
  }

  #flush = () => {
    this.#flushDue = false
    native.flush(this.seat)
  }

  #beginTurn = () => {
    let size = native.take(this.seat, this.#batch.bytes)
    if (size < 0) {
      this.#batch = new Batch(-size)
      size = native.take(this.seat, this.#batch.bytes)
    }
    this.#position = 0
    this.#size = size >> 2
    this.#flushDue = true
    this.#continueTurn()
  }

  #continueTurn = () => {
    // Also true after a throw, which must reach Node without costing the rest of the batch.
    let pauses = true
    this.#watchNewest()
    try {
      while (this.#position < this.#size) {
        const at = this.#position
        this.#position += this.#batch.words[at + Word.SIZE] >> 2
        if (this.#deliver(at)) return
      }
      pauses = false
    } finally {
      if (pauses) resolved.then(this.#continueAfterMicrotasks)
    }
    this.#flush()
    setImmediate(this.#restOrRepeat)
  }

  // A tick that is queued from a microtask runs once no microtask is left.
  #continueAfterMicrotasks = () => nextTick(this.#continueTurn)

  #restOrRepeat = () => {
    if (!native.rest(this.seat)) this.#beginTurn()
  }

  /**
   * True if the record may have left promises or ticks to run.
   * @param {number} at
   */
  #deliver(at) {
    const batch = this.#batch
    const tag = batch.words[at]
    if (tag === Kind.REQUEST) return this.#dispatch(new Exchange(this, batch, at))

    const kind = tag & ~ATTACHED
    const handle = batch.numbers[(at >> 1) + 1]
    const value = batch.words[at + Word.VALUE]
    const length = batch.words[at + Word.PAYLOAD_LENGTH]
    let payload = NO_PAYLOAD
    if (tag & ATTACHED) payload = /** @type {Buffer<ArrayBuffer>} */ (native.takeAttachment(this.seat))
    // Its channel makes the copy, as an ArrayBuffer.
    else if (kind === Kind.WEBSOCKET_MESSAGE) payload = batch.view(4 * (at + Word.PAYLOAD), length)
    else if (length > 0) payload = batch.copy(4 * (at + Word.PAYLOAD), length)

    if (kind === Kind.DRAINED) this.#handlers.onDrained()
    else if (kind === Kind.CONNECTION_OPENED)
      this.#handlers.onConnection?.(handle, payload.toString('latin1'), value === 1)
    else if (kind === Kind.CLIENT_REFUSED) this.#handlers.onRefusal?.(value, payload.toString())
    else this.#watchers.get(handle)?.receive(kind, value, payload)
    return true
  }

  /** @param {Exchange} exchange */
  #dispatch(exchange) {
    this.#newest = exchange
    exchange.runInAsyncScope(this.#handlers.onRequest, undefined, exchange)
    if (exchange.isOpen) return true
    this.#newest = null
    return false
  }

  #watchNewest() {
    if (this.#newest?.isOpen) this.#watchers.set(this.#newest.handle, this.#newest)
    this.#newest = null
  }
}

module.exports = { Lane }

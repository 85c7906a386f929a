'use strict'
// This thread's end of a server: it takes batches of records and hands each to whom it concerns.
//
// Between two records, promises and ticks run as they would between two of Node's own requests,
// unless the first was answered outright. A batch comes in one of two ways. If this thread leads its
// loop, the engine calls it after a turn, and does the rest. Otherwise the doorbell rings, and the
// next batch waits for the event loop to come round, so timers and other I/O are never starved.

const { AsyncResource } = require('node:async_hooks')
const native = require('../../native')
const { nextTick, setImmediate } = require('../timers')
const { Batch } = require('./batch')
const { Exchange } = require('./exchange')
const { ATTACHED, HANDLE_NUMBER, Kind, PAYLOAD_WORD, Word } = require('./records')

const BATCH_SIZE = 128 * 1024
const NO_PAYLOAD = Buffer.alloc(0)
const resolved = Promise.resolve()

/**
 * What hears the events of one handle.
 * @typedef {object} Watcher
 * @property {(kind: number, value: number, payload: Buffer) => void} receive
 * @property {() => void} abandon the thread has left the server, so no further event will come
 *
 * @typedef {object} QueueHandlers
 * @property {(exchange: Exchange) => void} onRequest a throw is an uncaught exception
 * @property {(handle: number, facts: string, bits: number) => void} [onConnection]
 * @property {(refusal: number, facts: string) => void} [onRefusal]
 * @property {(lookup: number, facts: string) => void} onServerName
 * @property {(lookup: number, input: Buffer) => void} onReleased
 * @property {(message: string) => void} onFault
 * @property {() => void} onDrained
 */

class EventQueue {
  /** Tells one batch from the next. */
  batchNumber = 0
  /** @type {Map<number, Watcher>} */
  #watchers = new Map()
  #batch = new Batch(BATCH_SIZE)
  #position = 0
  #size = 0
  /** The doorbell has rung, and will not ring again until this thread has rested. */
  #owesRest = false
  #handlers
  /** Most exchanges are over before the next record is read, and so never join the watchers. @type {Exchange | null} */
  #newest = null

  /**
   * @param {number} serverId
   * @param {boolean} isOwner the server stops when its owner leaves
   * @param {QueueHandlers} handlers
   */
  constructor(serverId, isOwner, handlers) {
    this.#handlers = handlers
    // Requests start from the async context of `listen()`, whoever leads.
    const scope = new AsyncResource('UnodeServer')
    const begin = () => scope.runInAsyncScope(this.#beginBatch)
    const onRing = () => scope.runInAsyncScope(this.#answerRing)
    // In a tick, since an async scope inside the engine's own callback makes Node resize its stack of resources.
    this.attachment = native.join(serverId, isOwner, onRing, () => nextTick(begin))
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

  leave() {
    native.leave(this.attachment)
    this.#size = 0
    this.#watchNewest()
    for (const watcher of this.#watchers.values()) nextTick(() => watcher.abandon())
    this.#watchers.clear()
  }

  #answerRing = () => {
    this.#owesRest = true
    this.#beginBatch()
  }

  #beginBatch = () => {
    // After an uncaught exception, Node may run the rest of the last batch only later.
    if (this.#position < this.#size) return
    let size = native.take(this.attachment, this.#batch.bytes)
    if (size < 0) {
      this.#batch = new Batch(-size)
      size = native.take(this.attachment, this.#batch.bytes)
    }
    this.batchNumber = (this.batchNumber + 1) & 0xffffff
    this.#position = 0
    this.#size = size >> 2
    this.#continueBatch()
  }

  #continueBatch = () => {
    // Also true after a throw, which must reach Node without costing the rest of the batch.
    let pauses = true
    this.#watchNewest()
    try {
      while (this.#position < this.#size) {
        const at = this.#position
        this.#position += this.#batch.words[at + Word.SIZE] >> 2
        if (this.#deliver(at) && (this.#position < this.#size || this.#owesRest)) return
      }
      pauses = false
    } finally {
      if (pauses) resolved.then(this.#continueAfterMicrotasks)
    }
    this.#watchNewest()
    if (!this.#owesRest) return
    this.#owesRest = false
    native.endBatch(this.attachment)
    setImmediate(this.#restOrRepeat)
  }

  // A tick that is queued from a microtask runs once no microtask is left.
  #continueAfterMicrotasks = () => nextTick(this.#continueBatch)

  #restOrRepeat = () => {
    if (!native.rest(this.attachment)) this.#answerRing()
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
    const handle = batch.numbers[(at >> 1) + HANDLE_NUMBER]
    const value = batch.words[at + Word.VALUE]
    const length = batch.words[at + Word.PAYLOAD_LENGTH]
    let payload = NO_PAYLOAD
    if (tag & ATTACHED) payload = /** @type {Buffer<ArrayBuffer>} */ (native.takePayload(this.attachment))
    // Its channel makes the copy, as an ArrayBuffer.
    else if (kind === Kind.WEBSOCKET_MESSAGE) payload = batch.view(4 * (at + PAYLOAD_WORD), length)
    else if (length > 0) payload = batch.copy(4 * (at + PAYLOAD_WORD), length)

    if (kind === Kind.DRAINED) this.#handlers.onDrained()
    else if (kind === Kind.CONNECTION_OPENED) this.#handlers.onConnection?.(handle, payload.toString('latin1'), value)
    else if (kind === Kind.CLIENT_REFUSED) this.#handlers.onRefusal?.(value, payload.toString())
    else if (kind === Kind.SERVER_NAME) this.#handlers.onServerName(value, payload.toString())
    else if (kind === Kind.HANDSHAKE_RELEASED) this.#handlers.onReleased(value, payload)
    else if (kind === Kind.FAULT) this.#handlers.onFault(payload.toString())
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

module.exports = { EventQueue }

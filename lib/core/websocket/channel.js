'use strict'
// One open WebSocket: the engine's events, the behaviour's handlers, and the one way in which it closes.

const { AsyncResource } = require('node:async_hooks')
const native = require('../../native')
const { CloseCode, EVENT_OVERHEAD, EVENT_WINDOW, Kind, Opcode, SendStatus } = require('../exchange/records')
const { toArrayBuffer, toData } = require('./data')
const { WebSocket } = require('./socket')

const ACKNOWLEDGE_STEP = EVENT_WINDOW / 4
const { ABNORMAL, INTERNAL_ERROR, TRY_AGAIN_LATER } = CloseCode
const { DROPPED, SUCCESS } = SendStatus

/**
 * A large payload has memory of its own, and needs no copy.
 * @param {Buffer} payload
 */
const detach = (payload) =>
  payload.length > 4096 && payload.length === payload.buffer.byteLength ? payload.buffer : toArrayBuffer(payload)

/** It is an async resource, so that every handler runs in the async context of the upgrade. */
class Channel extends AsyncResource {
  isOpen = true
  #unacknowledged = 0
  #awaitsDrain = false
  #closesOnLimit
  #handlers
  #report

  /**
   * @param {import('../exchange/exchange').Exchange} exchange
   * @param {number} handle
   * @param {import('./behavior').Behavior} behavior
   * @param {(error: unknown) => void} report
   * @param {unknown} userData
   */
  constructor(exchange, handle, { handlers, closesOnLimit }, report, userData) {
    super('UnodeWebSocket')
    this.queue = exchange.queue
    this.handle = handle
    this.#handlers = handlers
    this.#closesOnLimit = closesOnLimit
    this.#report = report
    this.socket = new WebSocket(this, exchange.peer?.address ?? '', userData)
    this.queue.watch(handle, this)
  }

  open() {
    this.runInAsyncScope(this.#call, this, this.#handlers.open)
  }

  /**
   * @param {number} kind
   * @param {number} value
   * @param {Buffer} payload
   */
  receive(kind, value, payload) {
    this.#unacknowledged += EVENT_OVERHEAD + payload.length
    if (this.#unacknowledged >= ACKNOWLEDGE_STEP) {
      native.websocketAcknowledge(this.queue.attachment, this.handle, this.#unacknowledged)
      this.#unacknowledged = 0
    }
    this.runInAsyncScope(this.#apply, this, kind, value, payload)
  }

  abandon() {
    this.runInAsyncScope(this.terminate, this)
  }

  /**
   * @param {string | Uint8Array | ArrayBuffer} data an ArrayBuffer only for a whole, uncompressed message
   * @param {number} flags
   */
  send(data, flags) {
    if (!this.isOpen) return DROPPED
    const status = native.websocketSend(this.queue.attachment, this.handle, data, flags)
    if (status === SUCCESS) return status
    this.#awaitDrain()
    if (status === DROPPED) {
      const { dropped } = this.#handlers
      if (dropped && flags !== Opcode.PING) {
        this.#call(dropped, toArrayBuffer(toData(data, 'A message')), (flags & Opcode.BINARY) !== 0)
      }
      if (this.#closesOnLimit) this.end(TRY_AGAIN_LATER, 'Backpressure limit exceeded')
    }
    return status
  }

  /** A caller that sees a backlog may wait for `drain`, so that event is asked for. */
  buffered() {
    const amount = native.websocketBuffered(this.queue.attachment, this.handle)
    if (amount > 0) this.#awaitDrain()
    return amount
  }

  /**
   * False if nothing changes.
   * @param {string | Uint8Array} topic
   * @param {1 | -1} change
   */
  changeSubscription(topic, change) {
    if (change === 1 && !this.isOpen) return false
    const count = (change === 1 ? native.websocketSubscribe : native.websocketUnsubscribe)(
      this.queue.attachment,
      this.handle,
      topic,
    )
    if (count === null) return false
    const { subscription } = this.#handlers
    if (subscription) this.#call(subscription, toArrayBuffer(topic), count, count - change)
    return true
  }

  /**
   * @param {number} code
   * @param {string | Uint8Array} reason
   */
  end(code, reason) {
    if (!this.#markClosed()) return
    native.websocketEnd(this.queue.attachment, this.handle, code, reason)
    this.#call(this.#handlers.close, code, toArrayBuffer(reason))
  }

  terminate() {
    if (!this.#markClosed()) return
    native.websocketTerminate(this.queue.attachment, this.handle)
    this.#call(this.#handlers.close, ABNORMAL, new ArrayBuffer(0))
  }

  /** Stops events and unsubscribes. False if it has closed before. */
  #markClosed() {
    if (!this.isOpen) return false
    this.isOpen = false
    this.queue.unwatch(this.handle)
    if (this.#handlers.subscription) {
      for (const topic of native.websocketTopics(this.queue.attachment, this.handle)) this.changeSubscription(topic, -1)
    }
    return true
  }

  #awaitDrain() {
    if (this.#awaitsDrain || !this.#handlers.drain) return
    this.#awaitsDrain = true
    native.websocketRequestDrain(this.queue.attachment, this.handle)
  }

  /**
   * @param {number} kind
   * @param {number} value
   * @param {Buffer} payload
   */
  #apply(kind, value, payload) {
    const handlers = this.#handlers
    switch (kind) {
      case Kind.WEBSOCKET_MESSAGE:
        if (value === Opcode.PING) return this.#call(handlers.ping, detach(payload))
        if (value === Opcode.PONG) return this.#call(handlers.pong, detach(payload))
        return this.#call(handlers.message, detach(payload), value === Opcode.BINARY)
      case Kind.WEBSOCKET_DROPPED:
        return this.#call(handlers.dropped, detach(payload), value === Opcode.BINARY)
      case Kind.WEBSOCKET_DRAIN:
        this.#awaitsDrain = false
        return this.#call(handlers.drain)
      case Kind.WEBSOCKET_CLOSED:
        return this.end(value, payload)
    }
  }

  /**
   * @param {((...args: any[]) => unknown) | undefined} handler
   * @param {...unknown} args
   */
  #call(handler, ...args) {
    try {
      const result = handler?.(this.socket, ...args)
      if (result instanceof Promise) result.catch((error) => this.#fail(error))
    } catch (error) {
      this.#fail(error)
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#report(error)
    this.end(INTERNAL_ERROR, '')
  }
}

module.exports = { Channel }

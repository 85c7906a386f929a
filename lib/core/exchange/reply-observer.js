'use strict'
// Tells those who wait that a reply has drained, finished or been aborted, and owns the request's abort signal.
// It is made only for a request that has such a listener, and an exchange has at most one.

const { setImmediate } = require('node:timers/promises')
const { codedError } = require('../errors')

/** @typedef {(aborted: boolean) => unknown} Listener */

/** @param {Error} reason */
const sameReason = (reason) => reason

class ReplyObserver {
  /** A handler has begun a streamed reply, and has not ended it. */
  isWriting = false
  /** Why the rest of the reply is not wanted. @type {Error | null} */
  reason
  /** @type {Listener[]} */
  #listeners = []
  /** @type {(() => void)[]} */
  #drainWaiters = []
  /** @type {AbortController | null} */
  #controller = null
  #exchange
  #report
  #toSignalReason

  /**
   * @param {import('./exchange').Exchange} exchange
   * @param {(error: unknown) => void} report gets what a listener throws
   * @param {(reason: Error) => unknown} [toSignalReason]
   */
  constructor(exchange, report, toSignalReason = sameReason) {
    this.#toSignalReason = toSignalReason
    this.#exchange = exchange
    this.#report = report
    this.reason = exchange.abortReason
    exchange.observer = this
  }

  get signal() {
    if (this.#controller === null) {
      this.#controller = new AbortController()
      if (this.reason !== null) this.#controller.abort(this.#toSignalReason(this.reason))
    }
    return this.#controller.signal
  }

  /** @param {Listener} listener called once, also if the reply is already over */
  listen(listener) {
    const exchange = this.#exchange
    if (exchange.isClosed) queueMicrotask(() => this.#call(listener, exchange.abortReason !== null))
    else this.#listeners.push(listener)
  }

  /** @returns {Promise<void>} */
  drained() {
    // `write` now always gives false, so a loop that misses the end would let nothing else run.
    if (this.#exchange.ended) return setImmediate()
    if (!this.#exchange.needsDrain) return Promise.resolve()
    return new Promise((resolve) => this.#drainWaiters.push(resolve))
  }

  onDrain() {
    for (const resolve of this.#drainWaiters.splice(0)) resolve()
  }

  /** @param {boolean} aborted */
  onClose(aborted) {
    const reason = /** @type {NodeJS.ErrnoException | null} */ (this.#exchange.abortReason)
    if (reason?.code === 'UNODE_WRITE_OVERFLOW') this.#report(reason)
    // The reply to HEAD is whole with its head, but a handler written for GET must hear that it can stop.
    const isUnwanted = this.isWriting && this.#exchange.method === 'HEAD'
    this.reason = reason ?? (isUnwanted ? codedError('UNODE_ABORTED', 'The reply to HEAD has no body') : null)
    this.onDrain()
    if (this.reason !== null) this.#controller?.abort(this.#toSignalReason(this.reason))
    for (const listener of this.#listeners.splice(0)) this.#call(listener, aborted)
  }

  /**
   * @param {Listener} listener
   * @param {boolean} aborted
   */
  #call(listener, aborted) {
    try {
      const result = listener(aborted)
      if (result instanceof Promise) result.catch(this.#report)
    } catch (error) {
      this.#report(error)
    }
  }
}

module.exports = { ReplyObserver }

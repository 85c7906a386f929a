'use strict'
// Who waits for a reply to drain, finish or be aborted. Made only for a request that has any.

/** @typedef {(aborted: boolean) => unknown} Listener */

class Ending {
  /** @type {Listener[]} */
  #listeners = []
  /** @type {(() => void)[]} */
  #drainWaiters = []
  /** @type {AbortController | null} */
  #controller = null
  #exchange
  #report

  /**
   * @param {import('../core/exchange').Exchange} exchange
   * @param {(error: unknown) => void} report gets what a listener throws
   */
  constructor(exchange, report) {
    this.#exchange = exchange
    this.#report = report
    exchange.observer = this
  }

  get signal() {
    if (this.#controller === null) {
      this.#controller = new AbortController()
      if (this.#exchange.abortReason !== null) this.#controller.abort(this.#exchange.abortReason)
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
    if (!this.#exchange.needsDrain || this.#exchange.ended) return Promise.resolve()
    return new Promise((resolve) => this.#drainWaiters.push(resolve))
  }

  onDrain() {
    for (const resolve of this.#drainWaiters.splice(0)) resolve()
  }

  /** @param {boolean} aborted */
  onClose(aborted) {
    const reason = /** @type {NodeJS.ErrnoException | null} */ (this.#exchange.abortReason)
    if (reason?.code === 'UNODE_WRITE_OVERFLOW') this.#report(reason)
    this.onDrain()
    if (aborted) this.#controller?.abort(reason)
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

module.exports = { Ending }

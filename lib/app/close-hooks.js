'use strict'
// What `onClose` has registered. The hooks run once for each spell of serving, however often the App is closed.

const { inspect } = require('node:util')
const { invalidArgument } = require('../core/errors')

class CloseHooks {
  /** @type {(() => unknown)[]} */
  #hooks = []
  /** @type {Promise<void> | null} */
  #running = null
  #report

  /** @param {(error: unknown) => void} report */
  constructor(report) {
    this.#report = report
  }

  get isEmpty() {
    return this.#hooks.length === 0
  }

  /** @param {() => unknown} hook */
  add(hook) {
    if (typeof hook !== 'function') throw invalidArgument(`onClose() needs a function, not ${inspect(hook)}`)
    this.#hooks.push(hook)
  }

  /** The App serves again. */
  reset() {
    this.#running = null
  }

  /** Every hook runs, whichever fail. Its first caller gets the first failure, and the others are logged. */
  run = () => {
    if (this.#running !== null) return this.#running
    const outcome = this.#runAll()
    this.#running = outcome.catch(() => {})
    return outcome
  }

  async #runAll() {
    const failures = []
    for (const hook of this.#hooks) {
      try {
        await hook()
      } catch (error) {
        failures.push(error)
      }
    }
    for (const failure of failures.slice(1)) this.#report(failure)
    if (failures.length > 0) throw failures[0]
  }
}

module.exports = { CloseHooks }

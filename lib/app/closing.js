'use strict'
// Replies that never end by themselves, and so must be told when their App closes.

class Closing {
  /** @type {Set<() => void>} */
  #listeners = new Set()
  #hasBegun = false

  /**
   * Gives a function that takes the listener back.
   * @param {() => void} listener
   */
  listen = (listener) => {
    if (this.#hasBegun) queueMicrotask(listener)
    else this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  begin() {
    this.#hasBegun = true
    for (const listener of this.#listeners) listener()
    this.#listeners.clear()
  }

  /** The App listens again. */
  cancel() {
    this.#hasBegun = false
  }
}

module.exports = { Closing }

'use strict'
// Caches whose keys clients may choose, so that their size must be bounded.

const MAX_ENTRIES = 512
const MAX_KEY_LENGTH = 256

/**
 * A Map that is emptied when it is full, so that a flood of strange keys cannot keep the usual ones out for good.
 * @template K, V
 * @extends {Map<K, V>}
 */
class BoundedMap extends Map {
  #capacity

  constructor(capacity = MAX_ENTRIES) {
    super()
    this.#capacity = capacity
  }

  /**
   * @param {K} key
   * @param {V} value
   */
  set(key, value) {
    if (this.size === this.#capacity && !this.has(key)) this.clear()
    return super.set(key, value)
  }
}

/**
 * Remembers the results of a pure function of a string, except for a long one.
 * @template T
 * @param {(key: string) => T} compute never gives `undefined`
 * @returns {(key: string) => T}
 */
function memoize(compute) {
  /** @type {Map<string, T>} */
  const results = new BoundedMap()
  return (key) => {
    let result = results.get(key)
    if (result !== undefined) return result
    result = compute(key)
    if (key.length <= MAX_KEY_LENGTH) results.set(key, result)
    return result
  }
}

module.exports = { BoundedMap, memoize }

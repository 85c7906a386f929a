'use strict'
// Remembers the results of a pure function of a string.

const MAX_ENTRIES = 256
const MAX_KEY_LENGTH = 256

/**
 * Clients may choose the keys, so a full memory starts afresh.
 * @template T
 * @param {(key: string) => T} compute never gives `undefined`
 * @returns {(key: string) => T}
 */
function memoize(compute) {
  /** @type {Map<string, T>} */
  const results = new Map()
  return (key) => {
    let result = results.get(key)
    if (result !== undefined) return result
    result = compute(key)
    if (results.size === MAX_ENTRIES) results.clear()
    if (key.length <= MAX_KEY_LENGTH) results.set(key, result)
    return result
  }
}

module.exports = { memoize }

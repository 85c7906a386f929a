'use strict'
// Remembers the results of a pure function of a string. Clients may choose the keys, so both their number and
// their length are bounded.

const MAX_ENTRIES = 512
const MAX_KEY_LENGTH = 256

/**
 * A full memo is emptied, so that a flood of strange keys cannot keep the usual ones out for good.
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

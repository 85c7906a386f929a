'use strict'

/** A seeded generator (a 32-bit linear congruential one, read from its high bits). */
function seeded(seed) {
  let state = seed >>> 0
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * limit)
  }
  const pick = (choices) => choices[below(choices.length)]
  const text = (alphabet, length) => Array.from({ length }, () => pick([...alphabet])).join('')
  return { below, pick, text }
}

module.exports = { seeded }

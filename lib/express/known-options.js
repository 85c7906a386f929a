'use strict'
// An option that a fast path does not know sends the whole job to Express.

/**
 * Inherited names count, as they do for Express.
 * @param {Record<string, unknown>} options
 * @param {Set<string>} known
 */
function hasOnly(options, known) {
  for (const name in options) if (!known.has(name) && options[name] !== undefined) return false
  return true
}

module.exports = { hasOnly }

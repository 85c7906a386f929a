'use strict'
// The `compression` option: what it accepts, and what the engine is given.

const { ENCODINGS } = require('../exchange/records')

const DEFAULT_THRESHOLD = 1024
const TYPE_PATTERN = /^(\*[^*]*|[^*]+\*?)$/

/**
 * @param {unknown} value
 * @param {(item: any) => boolean} accepts
 */
const isListOf = (value, accepts) => Array.isArray(value) && value.length > 0 && value.every(accepts)

/** @type {Record<string, import('../options').Rule>} */
const COMPRESSION_RULES = {
  encodings: {
    expects: `a list of some of ${ENCODINGS.join(', ')}`,
    accepts: (value) => isListOf(value, (name) => ENCODINGS.includes(name)),
  },
  threshold: {
    expects: 'a number of bytes',
    accepts: (value) => typeof value === 'number' && Number.isInteger(value) && value >= 0 && value < 2 ** 31,
  },
  types: {
    expects: "a list of media types, as in ['text/*', '*+json', 'application/wasm']",
    accepts: (value) => isListOf(value, (type) => typeof type === 'string' && TYPE_PATTERN.test(type)),
  },
}

/**
 * @param {import('../../../types/engine').EngineOptions['compression']} option already checked
 * @returns {import('../../native/binding').CompressionOptions | undefined}
 */
function compressionSettings(option) {
  if (!option) return undefined
  const { encodings = ENCODINGS, threshold = DEFAULT_THRESHOLD, types } = option === true ? {} : option
  return { encodings: [...encodings], threshold, types: types && [...types] }
}

module.exports = { COMPRESSION_RULES, compressionSettings }

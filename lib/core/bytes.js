'use strict'
// The forms in which a caller may hand over data, reduced to the two that cross to the engine.

const { isAnyArrayBuffer } = require('node:util').types

/**
 * Text as it is, and binary data as a view of the same memory. Null for anything else.
 * @param {unknown} value
 * @returns {string | Uint8Array | null}
 */
function asData(value) {
  if (typeof value === 'string' || value instanceof Uint8Array) return value
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  // `instanceof` is quicker, but knows only this realm's class.
  return value instanceof ArrayBuffer || isAnyArrayBuffer(value) ? new Uint8Array(value) : null
}

/**
 * A copy, which its receiver may keep.
 * @param {string | Uint8Array} data
 */
const toArrayBuffer = (data) => new Uint8Array(typeof data === 'string' ? Buffer.from(data) : data).buffer

module.exports = { asData, toArrayBuffer }

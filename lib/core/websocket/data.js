'use strict'
// Converts messages and topics: a program gives a string or any binary data, and handlers get an ArrayBuffer.

const { inspect } = require('node:util')
const { asData, toArrayBuffer } = require('../bytes')
const { invalidArgument } = require('../errors')
const { COMPRESS, Opcode } = require('../exchange/records')

/**
 * @param {unknown} value
 * @param {string} what
 * @returns {string | Uint8Array}
 */
function toData(value, what) {
  const data = asData(value)
  if (data !== null) return data
  throw invalidArgument(`${what} must be a string or binary data, not ${inspect(value, { depth: 0 })}`)
}

/**
 * @param {unknown} isBinary
 * @param {unknown} compress
 */
const flagsOf = (isBinary, compress) => (isBinary ? Opcode.BINARY : Opcode.TEXT) | (compress ? COMPRESS : 0)

module.exports = { toData, flagsOf, toArrayBuffer }

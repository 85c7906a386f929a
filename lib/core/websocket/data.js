'use strict'
// Converts messages and topics: a program gives a string or any binary data, and handlers get an ArrayBuffer.

const { inspect } = require('node:util')
const { asData, toArrayBuffer } = require('../bytes')
const { invalidArgument } = require('../errors')

/** `Opcode` in the engine. */
const Opcode = Object.freeze({ TEXT: 0, BINARY: 1, PING: 2, PONG: 3 })
const COMPRESS = 4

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

module.exports = { Opcode, toData, flagsOf, toArrayBuffer }

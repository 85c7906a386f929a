'use strict'
// Messages and topics as they cross: a string or any binary data going in, an ArrayBuffer coming out.

const { inspect, types } = require('node:util')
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
  if (typeof value === 'string' || value instanceof Uint8Array) return value
  if (value instanceof ArrayBuffer || types.isAnyArrayBuffer(value)) return new Uint8Array(value)
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  throw invalidArgument(`${what} must be a string or binary data, not ${inspect(value, { depth: 0 })}`)
}

/**
 * @param {unknown} isBinary
 * @param {unknown} compress
 */
const flagsOf = (isBinary, compress) => (isBinary ? Opcode.BINARY : Opcode.TEXT) | (compress ? COMPRESS : 0)

/**
 * A copy, which its receiver may keep.
 * @param {string | Uint8Array} data
 */
const toArrayBuffer = (data) => new Uint8Array(typeof data === 'string' ? Buffer.from(data) : data).buffer

module.exports = { Opcode, toData, flagsOf, toArrayBuffer }

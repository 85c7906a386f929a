'use strict'
// What a value is as the body of a reply.

const { types } = require('node:util')
const { invalidArgument } = require('../../core/errors')

const TEXT_TYPE = 'content-type:text/plain; charset=utf-8\n'
const JSON_TYPE = 'content-type:application/json\n'
const BYTES_TYPE = 'content-type:application/octet-stream\n'

/**
 * @param {unknown} value
 * @returns {value is ArrayBufferView | ArrayBuffer}
 */
const isBytes = (value) => ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)

/**
 * @param {unknown} value
 * @returns {value is AsyncIterable<unknown>}
 */
const isStream = (value) => typeof value === 'object' && value !== null && Symbol.asyncIterator in value

/**
 * @param {unknown} value
 * @returns {value is PromiseLike<unknown>}
 */
const isThenable = (value) =>
  typeof value === 'object' &&
  value !== null &&
  typeof (/** @type {PromiseLike<unknown>} */ (value).then) === 'function'

/**
 * Classes are told by their tag: naming the global `Response` would load undici, and would miss a library's own.
 * @param {unknown} value
 */
const tagOf = (value) => (typeof value === 'object' && value !== null ? Object(value)[Symbol.toStringTag] : undefined)

/**
 * @param {unknown} value
 * @returns {value is Response}
 */
const isWebResponse = (value) => tagOf(value) === 'Response'

/**
 * Refuses what `JSON.stringify` would drop, or turn into an empty object.
 * @param {unknown} value
 */
function toJson(value) {
  const text = JSON.stringify(value)
  if (text === undefined && value !== undefined) throw invalidArgument(`A ${typeof value} cannot be sent as JSON`)
  const tag = text === '{}' && !('toJSON' in Object(value)) ? tagOf(value) : undefined
  if (tag !== undefined) throw invalidArgument(`A ${tag} cannot be sent as JSON`)
  return text ?? ''
}

/**
 * @param {unknown} value
 * @returns {string | Uint8Array}
 */
function toPiece(value) {
  if (typeof value === 'string' || value instanceof Uint8Array) return value
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  if (types.isAnyArrayBuffer(value)) return new Uint8Array(value)
  throw invalidArgument(`A body must be a string or bytes, not ${value === null ? null : typeof value}`)
}

/**
 * Always a type, because a browser would otherwise guess, and might take a user's text for a page.
 * @param {string | Uint8Array} piece
 */
const typeOf = (piece) => (typeof piece === 'string' ? TEXT_TYPE : BYTES_TYPE)

module.exports = { BYTES_TYPE, JSON_TYPE, isBytes, isStream, isThenable, isWebResponse, tagOf, toJson, toPiece, typeOf }

'use strict'
// Decoding the parts of a request's target.

const { fromLatin1 } = require('../../core/exchange/text')

const ENCODED = /[%+\x80-\xff]/

/**
 * Throws a URIError for an escape that is malformed or is not UTF-8.
 * @param {string} raw
 */
const decodeSegment = (raw) => (ENCODED.test(raw) ? decodeURIComponent(fromLatin1(raw)) : raw)

/**
 * A character for each escaped byte, whatever its charset. A malformed escape stays as it is.
 * @param {string} text
 */
const unescapeBytes = (text) =>
  text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))

/**
 * Sets a property whose name a client chose.
 * @param {Record<string, unknown>} object
 * @param {string} name
 * @param {unknown} value
 */
function setOwn(object, name, value) {
  if (name !== '__proto__') object[name] = value
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true })
}

/** @param {string} query */
const searchParams = (query) => new URLSearchParams(`?${fromLatin1(query)}`)

/**
 * The last value of each name.
 * @param {string} query
 * @returns {Record<string, string>}
 */
function parseQuery(query) {
  if (ENCODED.test(query)) return Object.fromEntries(searchParams(query))
  /** @type {Record<string, string>} */
  const values = {}
  for (let start = 0; start < query.length; ) {
    const ampersand = query.indexOf('&', start)
    const pair = ampersand === -1 ? query.slice(start) : query.slice(start, ampersand)
    const equals = pair.indexOf('=')
    if (equals !== -1) setOwn(values, pair.slice(0, equals), pair.slice(equals + 1))
    else if (pair !== '') setOwn(values, pair, '')
    start += pair.length + 1
  }
  return values
}

/**
 * Escapes what cannot stand in a URL, and leaves escapes as they are.
 * @param {string} url
 */
const encodeUrl = (url) =>
  url.replace(/[^\x21-\x7e]+|["<>`]/gu, (text) => encodeURIComponent(Buffer.from(text).toString()))

module.exports = { decodeSegment, unescapeBytes, parseQuery, searchParams, setOwn, encodeUrl }

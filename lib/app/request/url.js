'use strict'
// Decoding the parts of a request's target.

const { searchParams, splitPairs } = require('../../core/content/urlencoded')
const { fromLatin1 } = require('../../core/exchange/text')

const ENCODED = /[%+\x80-\xff]/

/**
 * Throws a URIError for an escape that is malformed or is not UTF-8.
 * @param {string} raw
 */
const decodeSegment = (raw) => (ENCODED.test(raw) ? decodeURIComponent(fromLatin1(raw)) : raw)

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

/**
 * @param {Record<string, string>} values
 * @param {string} name
 * @param {string | undefined} value
 */
function addPair(values, name, value) {
  if (name !== '' || value !== undefined) setOwn(values, name, value ?? '')
  return true
}

/**
 * The last value of each name.
 * @param {string} query
 * @returns {Record<string, string>}
 */
function parseQuery(query) {
  if (ENCODED.test(query)) return Object.fromEntries(searchParams(query))
  /** @type {Record<string, string>} */
  const values = {}
  splitPairs(query, values, addPair)
  return values
}

/**
 * Escapes what cannot stand in a URL, and leaves escapes as they are.
 * @param {string} url
 */
const encodeUrl = (url) =>
  url.replace(/[^\x21-\x7e]+|["<>`]/gu, (text) => encodeURIComponent(Buffer.from(text).toString()))

module.exports = { decodeSegment, parseQuery, setOwn, encodeUrl }

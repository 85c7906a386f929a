'use strict'
// Query strings and URL-encoded bodies of the plain kind, on which every parser that Express uses
// agrees: distinct names without brackets, and escapes that are valid UTF-8.

const { splitPairs } = require('../core/content/urlencoded')

/** Well below the parsers' default limit of 1000. */
const MAX_FIELDS = 100
/** `qs` reads a raw `]=` as the end of a name wherever it stands, and brackets even when escaped. */
const BRACKET = /[[\]]|%5[BD]/i
const ESCAPE = /[%+]/

/** @param {string} text */
const decode = (text) => (ESCAPE.test(text) ? decodeURIComponent(text.replaceAll('+', ' ')) : text)

/**
 * False for a field that is not plain.
 * @param {Record<string, string>} into
 * @param {string} name
 * @param {string | undefined} value
 */
function addField(into, name, value) {
  // A repeat makes an array, and parsers differ over the names that every object inherits.
  if (name === '' || value === undefined || into[name] !== undefined || name === '__proto__') return false
  into[name] = value
  return true
}

/** @type {typeof addField} */
function addEscapedField(into, name, value) {
  try {
    return addField(into, decode(name), value && decode(value))
  } catch {
    return false
  }
}

/**
 * Adds the fields to `into` and gives it back, or gives null if the text is not plain.
 * @param {string} text
 * @param {Record<string, string>} into
 * @param {number} [maxFields] the caller's own limit
 */
function parsePlainForm(text, into, maxFields = MAX_FIELDS) {
  if (BRACKET.test(text)) return null
  return splitPairs(text, into, ESCAPE.test(text) ? addEscapedField : addField, Math.min(MAX_FIELDS, maxFields - 1))
}

/**
 * Puts the plain case in front of Express's `extended` query parser.
 * @param {(text: string | null) => object} parseExtended
 */
function withPlainQueryPath(parseExtended) {
  return function parseExtendedQueryString(/** @type {string | null} */ text) {
    if (text === null) return {}
    return (typeof text === 'string' && parsePlainForm(text, {})) || parseExtended(text)
  }
}

module.exports = { parsePlainForm, withPlainQueryPath }

'use strict'
// Query strings and URL-encoded bodies of the plain kind, on which every parser that Express uses
// agrees: distinct names without brackets, and escapes that are valid UTF-8.

/** Well below the parsers' default limit of 1000. */
const MAX_FIELDS = 100
/** `qs` reads a raw `]=` as the end of a name wherever it stands, and brackets even when escaped. */
const BRACKET = /[[\]]|%5[BD]/i
const ESCAPE = /[%+]/

/** @param {string} text */
const decode = (text) => (ESCAPE.test(text) ? decodeURIComponent(text.replaceAll('+', ' ')) : text)

/**
 * Adds the fields to `into` and gives it back, or gives null if the text is not plain.
 * @param {string} text
 * @param {Record<string, string>} into
 * @param {number} [maxFields] the caller's own limit
 */
function parsePlainForm(text, into, maxFields = MAX_FIELDS) {
  if (BRACKET.test(text)) return null
  const isEscaped = ESCAPE.test(text)
  for (let at = 0, count = 0; at < text.length; count++) {
    const ampersand = text.indexOf('&', at)
    const end = ampersand === -1 ? text.length : ampersand
    const equals = text.indexOf('=', at)
    if (equals <= at || equals > end || count === MAX_FIELDS || count + 2 > maxFields) return null
    let name = text.slice(at, equals)
    let value = text.slice(equals + 1, end)
    if (isEscaped) {
      try {
        name = decode(name)
        value = decode(value)
      } catch {
        return null
      }
    }
    // A repeat makes an array, and parsers differ over the names that every object inherits.
    if (into[name] !== undefined || name === '__proto__') return null
    into[name] = value
    at = end + 1
  }
  return into
}

/**
 * Puts the plain case in front of Express's `extended` query parser.
 * @param {(text: string | null) => object} parseExtended
 */
function quickenQueryParser(parseExtended) {
  return function parseExtendedQueryString(/** @type {string | null} */ text) {
    if (text === null) return {}
    return (typeof text === 'string' && parsePlainForm(text, {})) || parseExtended(text)
  }
}

module.exports = { parsePlainForm, quickenQueryParser }

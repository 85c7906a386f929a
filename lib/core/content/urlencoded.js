'use strict'
// The `name=value&name=value` of query strings and URL-encoded forms. Front ends differ over repeats and bad
// escapes, so they share the splitting and each says what a pair means.

const { fromLatin1 } = require('../exchange/text')

/**
 * Hands each pair to `add`, still escaped, until that gives false. Gives `into`, or null if it was stopped.
 * `into` is passed along so that `add` need not be a closure.
 * @template T
 * @param {string} text
 * @param {T} into
 * @param {(into: T, name: string, value: string | undefined) => boolean} add `value` is undefined without an `=`
 * @param {number} [maxPairs] stops at a text that has more
 */
function splitPairs(text, into, add, maxPairs = Infinity) {
  // Kept from pair to pair, so that a text without any is not searched once for each.
  let equals = text.indexOf('=')
  for (let at = 0, count = 1; at < text.length; count++) {
    const ampersand = text.indexOf('&', at)
    const end = ampersand === -1 ? text.length : ampersand
    if (equals !== -1 && equals < at) equals = text.indexOf('=', at)
    const nameEnd = equals === -1 || equals > end ? end : equals
    const value = nameEnd === end ? undefined : text.slice(nameEnd + 1, end)
    if (count > maxPairs || !add(into, text.slice(at, nameEnd), value)) return null
    at = end + 1
  }
  return into
}

/**
 * A character for each escaped byte, whatever its charset. A malformed escape stays as it is.
 * @param {string} text
 */
const unescapeBytes = (text) =>
  text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))

/** @param {string} query a character for each byte, without its question mark */
const searchParams = (query) => new URLSearchParams(`?${fromLatin1(query)}`)

module.exports = { splitPairs, unescapeBytes, searchParams }

'use strict'
// The `; name=value` parameters of Content-Type and Content-Disposition. A header has a character for each byte, so
// only space and tab are blank here: `\s` and `trim()` would also take 0xA0, which ends many letters in UTF-8.

const PARAMETER = /;[ \t]*([^ \t;=]+)[ \t]*=[ \t]*(?:"((?:\\"(?![ \t]*(?:;|$))|[^"])*)"|((?:[^;]*[^ \t;])?))/g

/**
 * The type in lower case, and the first value of each parameter by lower-case name. A backslash
 * escapes only a quote, because browsers send one in a file's name as it is.
 * @param {string} [header]
 */
function parseHeaderParams(header = '') {
  /** @type {Map<string, string>} */
  const params = new Map()
  for (const [, name, quoted, bare] of header.matchAll(PARAMETER)) {
    if (!params.has(name.toLowerCase())) params.set(name.toLowerCase(), quoted?.replaceAll('\\"', '"') ?? bare)
  }
  return { type: header.split(';', 1)[0].trim().toLowerCase(), params }
}

module.exports = { parseHeaderParams }

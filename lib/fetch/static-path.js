'use strict'
// The path of a request for a static file. The app's router and its guards have compared its text,
// so a file is sent only under the one spelling that they would recognise.

/** A router does not see these as the separators that they would become. */
const HIDDEN_SEPARATOR = /%2f|%5c|\/\//i
/** What a URL's path holds unescaped. */
const NEEDS_NO_ESCAPE = /[\w.~!$&'()*+,;=:@-]/
/** Those of them whose escapes `decodeURI` leaves alone. */
const RESERVED_ESCAPE = /%(?:2[46bc]|3[abd]|40)/i

/**
 * @param {string} url
 * @returns {{ path: string, query: string }} the query has its question mark
 */
function splitUrl(url) {
  const target = url.slice(url.indexOf('/', url.indexOf('//') + 2))
  const end = target.search(/[?#]/)
  return end === -1 ? { path: target, query: '' } : { path: target.slice(0, end), query: target.slice(end) }
}

/** Null if it names no file. @param {string} path */
function decodePath(path) {
  try {
    return HIDDEN_SEPARATOR.test(path) ? null : decodeURIComponent(path)
  } catch {
    return null
  }
}

/**
 * A link to the usual spelling of a path, or null if the router has seen that spelling. It is
 * relative, because a framework may have taken a prefix off the path.
 * @param {string} path
 * @param {boolean} isDecodedByRouter with `decodeURI`, as by Hono
 */
function respelling(path, isDecodedByRouter) {
  if (!path.includes('%') || (isDecodedByRouter && !RESERVED_ESCAPE.test(path))) return null
  const usual = path.replace(/%([\da-f]{2})/gi, (escaped, digits) => {
    const character = String.fromCharCode(Number.parseInt(digits, 16))
    return NEEDS_NO_ESCAPE.test(character) ? character : escaped.toUpperCase()
  })
  return usual === path ? null : `${'../'.repeat(path.split('/').length - 2)}.${usual}`
}

module.exports = { splitUrl, decodePath, respelling }

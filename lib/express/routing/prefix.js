'use strict'
// The whole segments that a path must start with for a layer to match it. Too short a prefix is
// safe, since the layer still does its own matching; too long a one would hide a route.

/** Stands for a parameter, which takes any one segment. */
const ANY = null

// Express 4 keeps only the regular expression of a layer, so these read what it compiles paths to.
const PARAMETER = String.raw`\(\?:\\/\(\[\^\\?/\]\+\?\)\)`
const OLDER_PARAMETER = String.raw`\\/\(\?:\(\[\^\\?/\]\+\?\)\)`
const LITERAL = String.raw`\\/((?:[\w~@%=,;-]|\\[.-])+)`
const ENDING = String.raw`(?:\\/\?)?(?:\$|\(\?=\\/\|\$\))$`
const BOUNDARY = String.raw`\\/(?![?*{])|${PARAMETER}(?![?*{])|(?:${PARAMETER}\?)?${ENDING}`
const COMPILED_SEGMENT = new RegExp(`(?:${LITERAL}|${PARAMETER}|${OLDER_PARAMETER})(?=${BOUNDARY})`, 'gy')
const COMPILED_ENDING = new RegExp(ENDING)

const WRITTEN_SEGMENT = /\/(?:([\w.~@%=,;-]+)|:[A-Za-z_]\w*)(?=\/|$)/gy

/** @typedef {(string | null)[]} Prefix literals are in lower case */

/**
 * @param {string} text
 * @param {RegExp} segment
 * @returns {Prefix}
 */
const segmentsOf = (text, segment) =>
  Array.from(text.matchAll(segment), ([, literal]) => literal?.replaceAll('\\', '').toLowerCase() ?? ANY)

/** @param {RegExp} regexp */
function prefixOfRegExp({ source, flags }) {
  const hasAlternatives = source.replace(COMPILED_ENDING, '').includes('|')
  if (source[0] !== '^' || hasAlternatives || (flags !== '' && flags !== 'i')) return []
  return segmentsOf(source.slice(1), COMPILED_SEGMENT)
}

/**
 * @param {import('./shapes').Layer} layer
 * @param {Function} stockMatch Express's own `match`
 * @returns {Prefix}
 */
function prefixOf(layer, stockMatch) {
  if (layer.match !== stockMatch) return []
  const path = layer.regexp ?? layer.rawPath ?? layer.route?.path
  if (path instanceof RegExp) return prefixOfRegExp(path)
  return typeof path === 'string' ? segmentsOf(path, WRITTEN_SEGMENT) : []
}

module.exports = { ANY, prefixOf }

'use strict'
// Whether a path lies under a prefix, for middleware that has one.

const { unescape: decodeLoosely } = require('node:querystring')
const { fromLatin1 } = require('../../core/exchange/text')

/** @param {string} pattern */
const segmentsOf = (pattern) => pattern.split('/').slice(1)

/** @param {string | undefined} segment */
const isVariable = (segment) => segment === '*' || segment?.startsWith(':') === true

/** Such a path may mean something else to a file server or a proxy than to the router. @param {string} path */
const hasOtherReading = (path) => /[%\\]|\/[./]/.test(path)

/** Equal for names that some disk takes to be one. @param {string} name */
const foldName = (name) => name.toUpperCase().toLowerCase().normalize('NFD')

/**
 * The segments that a file server or a proxy would find in the path.
 * @param {string} path
 */
function resolvedSegments(path) {
  /** @type {string[]} */
  const segments = []
  for (const segment of decodeLoosely(path).split(/[/\\]/)) {
    if (segment === '..') segments.pop()
    else if (segment !== '' && segment !== '.') segments.push(segment)
  }
  return segments
}

class Prefix {
  #segments
  /** Of the parameters, by position. */
  #names
  #fold

  /**
   * @param {string} pattern without a closing slash; empty for every path
   * @param {boolean} [ignoresCase] and Unicode form
   */
  constructor(pattern, ignoresCase = false) {
    this.#fold = ignoresCase ? foldName : (/** @type {string} */ name) => name
    this.#names = segmentsOf(pattern).map((segment) => (segment.startsWith(':') ? segment.slice(1) : null))
    this.#segments = segmentsOf(pattern).map((segment) =>
      isVariable(segment) ? null : this.#fold(decodeLoosely(segment)),
    )
  }

  /**
   * True under either reading of the path, so that no spelling gets round a guard.
   * @param {string} rawPath
   */
  covers(rawPath) {
    const path = fromLatin1(rawPath)
    if (!hasOtherReading(path)) return this.#leads(segmentsOf(path))
    return this.#leads(segmentsOf(path).map((segment) => decodeLoosely(segment))) || this.#leads(resolvedSegments(path))
  }

  /**
   * @param {string} rawPath one that it covers
   * @returns {Record<string, string>}
   */
  paramsOf(rawPath) {
    if (this.#names.every((name) => name === null)) return {}
    const path = fromLatin1(rawPath)
    const literal = segmentsOf(path).map((segment) => decodeLoosely(segment))
    const segments = this.#leads(literal) ? literal : resolvedSegments(path)
    return Object.fromEntries(this.#names.flatMap((name, index) => (name === null ? [] : [[name, segments[index]]])))
  }

  /**
   * Whether it goes on past the fixed start of a route that has variable parts.
   * @param {string} pattern
   */
  isDeeperThan(pattern) {
    const firstVariable = segmentsOf(pattern).findIndex(isVariable)
    return firstVariable !== -1 && firstVariable < this.#segments.length
  }

  /**
   * Whether it covers the paths of a route, or `undefined` if that depends on the path.
   * @param {string} pattern
   */
  coversRoute(pattern) {
    const route = segmentsOf(pattern)
    const firstVariable = route.findIndex(isVariable)
    const fixed = (firstVariable === -1 ? route : route.slice(0, firstVariable)).map((segment) =>
      decodeLoosely(segment),
    )
    if (this.#leads(fixed)) return true
    return firstVariable === -1 ? false : undefined
  }

  /** @param {string[]} segments */
  #leads(segments) {
    const own = this.#segments
    return (
      own.length <= segments.length &&
      own.every((segment, index) => segment === null || segment === this.#fold(segments[index]))
    )
  }
}

module.exports = { Prefix, foldName, hasOtherReading, resolvedSegments }

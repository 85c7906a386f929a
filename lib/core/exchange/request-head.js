'use strict'
// A request as it crossed: one string, from which each part is cut when it is asked for.

const { AsyncResource } = require('node:async_hooks')
const { memoize } = require('../memo')
const { findField, forEachField, parseAddress, separatorOf } = require('./fields')
const { CONNECTION_NUMBER, Flag, METHODS, METHOD_SHIFT, VERSIONS, VERSION_SHIFT, Word } = require('./records')

/** @type {readonly string[]} */
const NO_PARAMS = Object.freeze([])

/**
 * What to search for, by header name as callers spell it. No field starts with two line feeds, so a name that could
 * reach into a value finds nothing. `join` makes a flat string, which is quicker to search for.
 */
const searchKey = memoize((name) => (/[:\n]/.test(name) ? '\n\n' : ['\n', name.toLowerCase(), ':'].join('')))

/** It is an async resource, so that the requests of one batch share no async context. */
class RequestHead extends AsyncResource {
  #text
  #flags
  #pathStart
  #pathEnd
  #targetEnd
  #headersStart
  #nameLengths

  /**
   * @param {import('./batch').Batch} batch
   * @param {number} at the record's position, in words
   */
  constructor({ bytes, words, numbers }, at) {
    super('UnodeRequest')
    const paramCount = words[at + Word.PARAM_COUNT]
    const textStart = 4 * (at + Word.PARAMS + 2 * paramCount)
    // A string of its own, since a header that the application keeps holds on to the whole string.
    const text = bytes.latin1Slice(textStart, textStart + words[at + Word.TEXT_LENGTH])
    this.#text = text
    this.#flags = words[at + Word.FLAGS]
    this.#pathStart = words[at + Word.PATH_START]
    this.#pathEnd = words[at + Word.PATH_END]
    this.#targetEnd = words[at + Word.TARGET_END]
    this.#headersStart = words[at + Word.HEADERS_START]
    this.#nameLengths = words[at + Word.NAME_LENGTHS]
    this.connectionHandle = numbers[(at >> 1) + CONNECTION_NUMBER]
    /** The matched route's number, or `NO_ROUTE`. */
    this.route = words[at + Word.ROUTE]
    /** The route's parameters in order, not yet decoded. */
    this.rawParams = paramCount === 0 ? NO_PARAMS : cutParams(text, words, at + Word.PARAMS, paramCount)
  }

  /** @returns {string} */
  get method() {
    return METHODS[this.#flags >> METHOD_SHIFT] || /** @type {string} */ (this.fact('method'))
  }

  /** @returns {string} as in `1.1` */
  get version() {
    return VERSIONS[(this.#flags >> VERSION_SHIFT) & 3]
  }

  get secure() {
    return (this.#flags & Flag.SECURE) !== 0
  }

  /** The client sends its body only once the body is read. */
  get expectsContinue() {
    return (this.#flags & Flag.EXPECTS_CONTINUE) !== 0
  }

  get hasRepeatedHeaders() {
    return (this.#flags & Flag.REPEATED_HEADERS) !== 0
  }

  /** The request line's target: usually the path and query, but a whole URL from a proxy's client. */
  get target() {
    return this.#text.slice(0, this.#targetEnd)
  }

  /** About as many bytes as the head took on the wire. */
  get headLength() {
    return this.#text.length - this.#headersStart + this.#targetEnd
  }

  get path() {
    return this.#text.slice(this.#pathStart, this.#pathEnd)
  }

  /** Without its question mark. */
  get query() {
    return this.#text.slice(this.#pathEnd + 1, this.#targetEnd)
  }

  /** `undefined` on a Unix socket. */
  get peer() {
    return parseAddress(this.fact('peer'))
  }

  /**
   * What the engine knows beside the headers, such as `peer` and `allow`. No client can set one.
   * @param {string} name
   */
  fact(name) {
    return findField(this.#text.slice(this.#targetEnd, this.#headersStart), searchKey(name), 0)
  }

  /**
   * A header by its name in any letter case, with repeats joined.
   * @param {string} name
   */
  header(name) {
    if ((this.#nameLengths & (1 << name.length)) === 0) return undefined
    const first = findField(this.#text, searchKey(name), this.#headersStart)
    if (first === undefined || !this.hasRepeatedHeaders) return first
    const wanted = name.toLowerCase()
    /** @type {string[]} */
    const values = []
    this.forEachHeader((other, value) => void (other === wanted && values.push(value)))
    return values.join(separatorOf(wanted))
  }

  /** @param {(name: string, value: string) => void} callback gets each line, with its name in lower case */
  forEachHeader(callback) {
    forEachField(this.#text, this.#headersStart, callback)
  }
}

/**
 * @param {string} text
 * @param {Int32Array} words
 * @param {number} at
 * @param {number} count
 * @returns {readonly string[]}
 */
function cutParams(text, words, at, count) {
  const params = new Array(count)
  for (let index = 0; index < count; index++)
    params[index] = text.slice(words[at + 2 * index], words[at + 2 * index + 1])
  return params
}

module.exports = { RequestHead }

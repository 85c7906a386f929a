'use strict'
// The URL of a request, exactly as the URL parser would give it. The parser runs only for a new
// host, or for a target that it might change.

const { memoize } = require('../memo')

/** Characters that the parser escapes or replaces, and what may be a dot segment. */
const MAY_CHANGE = /[^!$-&(-;=?-[\]_a-z~]|\/\.|%2[eE]/
const NOT_IN_HOST = /[/\\?#@\s]/
const HIGH_BYTE = /[\x80-\xff]/g
const ABSOLUTE = /^https?:\/\/([^/?]*)(.*)$/is
const SLASH = 47

/** @param {string} byte */
const escapeByte = (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`

class UrlMaker {
  #originOf = memoize((host) => this.#parseOrigin(host))
  #lastHost = ''
  #lastOrigin = ''
  #scheme

  /** @param {'http' | 'https'} scheme */
  constructor(scheme) {
    this.#scheme = scheme
  }

  /**
   * Null if they make no URL.
   * @param {string} host
   * @param {string} target
   * @returns {string | null}
   */
  make(host, target) {
    if (target.charCodeAt(0) !== SLASH) return this.#fromOtherForm(host, target)
    if (host !== this.#lastHost || host === '') {
      const origin = this.#originOf(host)
      if (origin === null) return null
      this.#lastHost = host
      this.#lastOrigin = origin
    }
    if (!MAY_CHANGE.test(target)) return this.#lastOrigin + target
    return new URL(this.#lastOrigin + target.replace(HIGH_BYTE, escapeByte)).href
  }

  /**
   * RFC 9112, section 3.3, except that the scheme is the connection's, whatever the client claims.
   * @param {string} host
   * @param {string} target
   */
  #fromOtherForm(host, target) {
    if (target === '*') return this.make(host, '/')
    const parts = ABSOLUTE.exec(target)
    return parts && this.make(parts[1], parts[2].startsWith('/') ? parts[2] : `/${parts[2]}`)
  }

  /** @param {string} host */
  #parseOrigin(host) {
    const text = `${this.#scheme}://${host}`
    return NOT_IN_HOST.test(host) || !URL.canParse(text) ? null : new URL(text).origin
  }
}

module.exports = { UrlMaker }

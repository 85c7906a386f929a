'use strict'
// The `req` of an `upgrade` handler outside an App, with the methods of uWebSockets.js. It can be read at any time.

const { unescape: decode } = require('node:querystring')
const { fromLatin1 } = require('../exchange/text')

class UpgradeRequest {
  #exchange
  #names

  /**
   * @param {import('../exchange/exchange').Exchange} exchange
   * @param {string[]} names of the route's parameters
   */
  constructor(exchange, names) {
    this.#exchange = exchange
    this.#names = names
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#exchange.header(name) ?? ''
  }

  getUrl() {
    return this.#exchange.path
  }

  getMethod() {
    return this.#exchange.method.toLowerCase()
  }

  getCaseSensitiveMethod() {
    return this.#exchange.method
  }

  /** @param {string} [name] */
  getQuery(name) {
    const { query } = this.#exchange
    return name === undefined ? query : (new URLSearchParams(`?${fromLatin1(query)}`).get(name) ?? undefined)
  }

  /** @param {number | string} key a position or a name */
  getParameter(key) {
    const raw = this.#exchange.rawParams[typeof key === 'number' ? key : this.#names.indexOf(key)]
    return raw === undefined ? undefined : decode(fromLatin1(raw))
  }

  /** @param {(name: string, value: string) => void} visitor */
  forEach(visitor) {
    this.#exchange.forEachHeader(visitor)
  }
}

module.exports = { UpgradeRequest }

'use strict'
// The methods of uWebSockets.js's request and response, which an App's `req` and `res` have, and so do those of an
// `upgrade` handler on any other front end. A subclass keeps a `UwsContext` under `kContext`.

const { inspect } = require('node:util')
const { toArrayBuffer } = require('../bytes')
const { searchParams } = require('../content/urlencoded')
const { invalidArgument } = require('../errors')

/**
 * @typedef {object} UwsContext
 * @property {import('../exchange/exchange').Exchange} exchange
 * @property {() => import('../exchange/exchange').Exchange} exchangeForReading throws once the request has expired
 */

const kContext = Symbol('context')

/** @param {object} owner @returns {UwsContext} */
const contextOf = (owner) => /** @type {any} */ (owner)[kContext]

/** @param {unknown} listener */
function checkListener(listener) {
  if (typeof listener !== 'function') throw invalidArgument(`A listener must be a function, not ${inspect(listener)}`)
}

class UwsRequest {
  /** @param {string} name */
  getHeader(name) {
    return contextOf(this).exchangeForReading().header(name) ?? ''
  }

  getUrl() {
    return contextOf(this).exchangeForReading().path
  }

  getMethod() {
    return this.getCaseSensitiveMethod().toLowerCase()
  }

  getCaseSensitiveMethod() {
    return contextOf(this).exchangeForReading().method
  }

  /** @param {string} [name] */
  getQuery(name) {
    const { query } = contextOf(this).exchangeForReading()
    return name === undefined ? query : (searchParams(query).get(name) ?? undefined)
  }

  /** @param {(name: string, value: string) => void} visitor */
  forEach(visitor) {
    contextOf(this).exchangeForReading().forEachHeader(visitor)
  }
}

class UwsResponse {
  /** @param {() => void} writes */
  cork(writes) {
    writes()
    return this
  }

  close() {
    contextOf(this).exchange.abort()
    return this
  }

  getRemoteAddressAsText() {
    return toArrayBuffer(contextOf(this).exchange.peer?.address ?? '')
  }
}

module.exports = { UwsRequest, UwsResponse, checkListener, kContext }

'use strict'
// The `req` of an `upgrade` handler outside an App. It can be read at any time.

const { unescape: decode } = require('node:querystring')
const { fromLatin1 } = require('../exchange/text')
const { UwsRequest, kContext } = require('./uws')

class UpgradeRequest extends UwsRequest {
  #context
  #names

  /**
   * @param {import('./uws').UwsContext} context
   * @param {string[]} names of the route's parameters
   */
  constructor(context, names) {
    super()
    this.#context = context
    this.#names = names
  }

  get [kContext]() {
    return this.#context
  }

  /** @param {number | string} key a position or a name */
  getParameter(key) {
    const raw = this.#context.exchange.rawParams[typeof key === 'number' ? key : this.#names.indexOf(key)]
    return raw === undefined ? undefined : decode(fromLatin1(raw))
  }
}

module.exports = { UpgradeRequest }

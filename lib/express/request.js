'use strict'
// Reading a request's headers one at a time, without building `req.headers`.

const { kHeaders } = require('../core/node-internals')
const { QUICK_HEADERS, kExchange } = require('../http/request-headers')

/**
 * `req.headers[name]`. Once that object exists it is read instead, since applications edit it.
 * @param {any} req
 * @param {string} name in lower case, and not `set-cookie`, which Node makes an array
 * @returns {string | undefined}
 */
function headerOf(req, name) {
  const exchange = req[kExchange]
  const isPristine = exchange !== undefined && req[kHeaders] === null && !exchange.hasRepeatedHeaders
  return isPristine ? exchange.header(name) : req.headers[name]
}

/** @param {import('./installation').Installation} installation */
function createRequest(installation) {
  const stock = installation.express.request
  const request = Object.create(stock, { headers: QUICK_HEADERS })
  const stockGet = stock.get
  if (!installation.knows() || stock.header !== stockGet || !installation.defines('./lib/request', stockGet)) {
    return request
  }

  for (const method of ['get', 'header']) {
    request[method] = function header(/** @type {unknown} */ name) {
      const key = typeof name === 'string' ? name.toLowerCase() : ''
      const isSpecial = key === '' || key === 'referer' || key === 'referrer' || key === 'set-cookie'
      return isSpecial || stock[method] !== stockGet ? stock[method].call(this, name) : headerOf(this, key)
    }
  }
  return request
}

module.exports = { createRequest, headerOf }

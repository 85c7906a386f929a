'use strict'
// A request's `rawHeaders` and `headers`, which are cut from the exchange only when they are read.

const { headersAccessor, kHeaders, kHeadersCount } = require('../core/node-internals')

const kExchange = Symbol('exchange')
const kRawHeaders = Symbol('rawHeaders')

/** @typedef {import('../core/node-internals').Request} Request */

/**
 * Names and values in turn, spelt and ordered as the client sent them where the engine saw that.
 * @param {import('../core/exchange/exchange').Exchange} exchange
 */
function listHeaders(exchange) {
  /** @type {string[]} */
  const parsed = []
  exchange.forEachHeader((name, value) => void parsed.push(name, value))
  const spellings = exchange.fact('names')?.split(':') ?? []
  // Each name ends with a colon.
  spellings.pop()
  if (2 * spellings.length !== parsed.length) return parsed
  // hyper puts the repeats of a name together, and keeps the order otherwise.
  const sent = parsed.slice()
  for (let at = 0; at < sent.length; at += 2) {
    const name = spellings[at / 2].toLowerCase()
    let from = at
    while (from < sent.length && sent[from] !== name) from += 2
    if (from === sent.length) return parsed
    if (from > at) sent.splice(at, 0, ...sent.splice(from, 2))
    sent[at] = spellings[at / 2]
  }
  return sent
}

/**
 * Node's `headers` and `headersDistinct` read this first, and then the count.
 * @type {PropertyDescriptor & ThisType<Request>}
 */
const LAZY_RAW_HEADERS = {
  configurable: true,
  enumerable: true,
  get() {
    if (this[kRawHeaders] === null) {
      this[kRawHeaders] = this[kExchange] ? listHeaders(this[kExchange]) : []
      this[kHeadersCount] = this[kRawHeaders].length
    }
    return this[kRawHeaders]
  },
  set(list) {
    if (this[kExchange] !== undefined) {
      this[kHeaders] = this.headers
      this[kHeadersCount] = list?.length ?? 0
    } else if (list.length === 0) return
    this[kRawHeaders] = list
  },
}

/**
 * An own property, since the prototype may be swapped. Defining it is far cheaper before Node's
 * constructor has run than after.
 * @param {Request} req
 */
function deferRawHeaders(req) {
  Object.defineProperty(req, 'rawHeaders', LAZY_RAW_HEADERS)
  req[kRawHeaders] = null
}

/**
 * For a prototype: `headers` without the detour through `rawHeaders`, when no name is repeated.
 * @type {PropertyDescriptor & ThisType<Request>}
 */
const QUICK_HEADERS = {
  configurable: true,
  get() {
    const exchange = this[kExchange]
    if (this[kHeaders]) return this[kHeaders]
    if (this[kRawHeaders] !== null || exchange?.hasRepeatedHeaders !== false) return headersAccessor.get.call(this)
    /** @type {Record<string, string | string[]>} */
    const headers = {}
    exchange.forEachHeader((/** @type {string} */ name, /** @type {string} */ value) => {
      headers[name] = name === 'set-cookie' ? [value] : value
    })
    this[kHeaders] = headers
    return headers
  },
  set: headersAccessor.set,
}

module.exports = { kExchange, kRawHeaders, deferRawHeaders, QUICK_HEADERS }

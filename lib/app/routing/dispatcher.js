'use strict'
// Finds the chain of handlers for a request that the engine has matched, and starts it. Chains
// are built on first use, and again after middleware changes.

const { NO_ROUTE } = require('../../core/exchange/records')
const { labelRoute } = require('../../core/monitor')
const { refusal } = require('../http-error')
const { RequestContext } = require('../request-context')
const { decodeSegment } = require('../request/url')
const { buildChain, middlewareFor } = require('./chains')
const { Unmatched } = require('./unmatched')

/** @type {import('../request-context').Handler} */
const refuseParams = () => {
  throw refusal(400, 'UNODE_INVALID_PARAM', 'The path holds a percent escape that is malformed or is not UTF-8')
}

/**
 * False if one cannot be decoded.
 * @param {Record<string, string>} params
 * @param {string[]} names
 * @param {readonly string[]} values
 */
function decodeParams(params, names, values) {
  try {
    for (let index = 0; index < names.length; index++) params[names[index]] = decodeSegment(values[index])
    return true
  } catch {
    return false
  }
}

class Dispatcher {
  /** By route number. @type {import('../request-context').Chain[]} */
  #chains = []
  /** @type {Unmatched | null} */
  #unmatched = null
  #scope
  #app

  /**
   * @param {import('./scope').Scope} scope
   * @param {import('../request-context').AppState} app
   */
  constructor(scope, app) {
    this.#scope = scope
    this.#app = app
  }

  get unmatched() {
    this.#unmatched ??= new Unmatched(this.#scope)
    return this.#unmatched
  }

  forgetChains() {
    this.#chains = []
    this.#unmatched = null
  }

  /** @param {import('../../core/exchange/exchange').Exchange} exchange */
  dispatch = (exchange) => {
    if (this.#scope.sockets.claim(exchange)) labelRoute(exchange, this.#scope.routes[exchange.route].pattern || '/')
    const id = exchange.route
    if (id === NO_ROUTE) {
      const course = this.unmatched.courseOf(exchange)
      return new RequestContext(this.#app, exchange, undefined, course.chain).follow(course)
    }
    const route = this.#scope.routes[id]
    this.#chains[id] ??= buildChain(route.mounts, route.pattern, route.handlers)
    const context = new RequestContext(this.#app, exchange, route, this.#chains[id])
    if (decodeParams(context.req.params, route.names, exchange.rawParams)) return context.run(0)
    const handlers = [...middlewareFor(route.mounts.slice(0, 1), route.pattern), refuseParams]
    context.follow({ chain: { ...this.#chains[id], handlers }, params: {} })
  }
}

module.exports = { Dispatcher }

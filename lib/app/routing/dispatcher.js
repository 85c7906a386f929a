'use strict'
// Finds the chain of handlers for a request that the engine has matched, and starts it. Chains
// are built on first use, and again after middleware changes.

const { NO_ROUTE } = require('../../core/exchange/records')
const { fromLatin1 } = require('../../core/exchange/text')
const { isCorsPolicy } = require('../middleware/cors')
const { refusal } = require('../http-error')
const { Prefix } = require('./prefix')
const { kContext } = require('../symbols')
const { decodeSegment } = require('../request/url')
const { RequestContext } = require('../request-context')

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {import('../request-context').Chain} Chain
 * @typedef {import('./scope').Mount} Mount
 * @typedef {import('../../core/exchange/exchange').Exchange} Exchange
 */

/** @type {Handler} */
const passOn = (_req, _res, next) => next()

/** @type {Handler} */
const refuseMethod = (req, res, next) => {
  const allow = req[kContext].exchange.fact('allow')
  if (allow === undefined) return next()
  return res.status(405).header('allow', allow).json({ error: 'Method Not Allowed' })
}

/** @type {Handler} */
const refuseParams = () => {
  throw refusal(400, 'UNODE_INVALID_PARAM', 'The path holds a percent escape that is malformed or is not UTF-8')
}

/**
 * @param {Mount[]} mounts
 * @param {string} pattern what is known of the paths that will come
 * @param {(handler: Handler) => boolean} [isWanted]
 * @returns {Handler[]}
 */
function middlewareFor(mounts, pattern, isWanted = () => true) {
  return mounts.flatMap((mount) =>
    mount.scope.middleware.flatMap(({ prefix: own, handler }) => {
      if (!isWanted(handler)) return []
      if (own === '') return [handler]
      const prefix = new Prefix(mount.prefix + own)
      const covered = prefix.coversRoute(pattern)
      if (covered !== undefined) return covered ? [handler] : []
      return [(req, res, next) => (prefix.covers(req[kContext].exchange.path) ? handler(req, res, next) : next())]
    }),
  )
}

/**
 * @param {Mount[]} mounts
 * @param {string} pattern
 * @param {Handler[]} handlers
 * @returns {Chain}
 */
function buildChain(mounts, pattern, handlers) {
  const innermostFirst = mounts.map((mount) => mount.scope).reverse()
  const notFound = innermostFirst.find((scope) => scope.notFoundHandler)?.notFoundHandler
  return {
    handlers: [...middlewareFor(mounts, pattern), ...handlers],
    errorHandlers: innermostFirst.flatMap((scope) => scope.errorHandler ?? []),
    notFound: notFound ? (req, res, next) => notFound(req, res.status(404), next) : passOn,
  }
}

/**
 * The groups that answer unmatched requests themselves, deepest first.
 * @param {Mount[]} mounts
 * @returns {{ prefix: Prefix, chain: Chain }[]}
 */
function fallbacksUnder(mounts) {
  const { scope, prefix } = mounts[mounts.length - 1]
  const children = scope.children.toSorted((a, b) => b.prefix.length - a.prefix.length)
  const deeper = children.flatMap((child) => fallbacksUnder([...mounts, { ...child, prefix: prefix + child.prefix }]))
  if (mounts.length > 1 && scope.notFoundHandler === null) return deeper
  return [...deeper, { prefix: new Prefix(prefix), chain: buildChain(mounts, '/*', [refuseMethod]) }]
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
  /** By route number. @type {Chain[]} */
  #chains = []
  /** @type {ReturnType<typeof fallbacksUnder> | null} */
  #fallbacks = null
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

  forgetChains() {
    this.#chains = []
    this.#fallbacks = null
  }

  /** @param {Exchange} exchange */
  dispatch = (exchange) => {
    this.#scope.sockets.claim(exchange)
    const id = exchange.route
    if (id === NO_ROUTE) {
      return new RequestContext(
        this.#app,
        exchange,
        undefined,
        this.#preflight(exchange) ?? this.#fallback(exchange.path),
      ).run(0)
    }
    const route = this.#scope.routes[id]
    this.#chains[id] ??= buildChain(route.mounts, route.pattern, route.handlers)
    const context = new RequestContext(this.#app, exchange, route, this.#chains[id])
    if (decodeParams(context.req.params, route.names, exchange.rawParams)) return context.run(0)
    const outermost = route.mounts.slice(0, 1)
    const chain = { ...this.#chains[id], handlers: [...middlewareFor(outermost, route.pattern), refuseParams] }
    new RequestContext(this.#app, exchange, route, chain).run(0)
  }

  /**
   * A preflight matches no route, so it is brought to the `cors()` of the route that it asks about.
   * @param {Exchange} exchange
   */
  #preflight(exchange) {
    const method = exchange.method === 'OPTIONS' ? exchange.header('access-control-request-method') : undefined
    const id = method === undefined ? null : this.#scope.table.find(method, fromLatin1(exchange.path))
    if (id === null) return null
    const { mounts, pattern, handlers } = this.#scope.routes[id]
    const policies = [...middlewareFor(mounts.slice(1), pattern, isCorsPolicy), ...handlers.filter(isCorsPolicy)]
    return policies.length === 0 ? null : buildChain(mounts.slice(0, 1), '/*', [...policies, refuseMethod])
  }

  /** @param {string} path */
  #fallback(path) {
    this.#fallbacks ??= fallbacksUnder([{ scope: this.#scope, prefix: '' }])
    // The App's own comes last, and covers every path.
    return /** @type {{ chain: Chain }} */ (this.#fallbacks.find(({ prefix }) => prefix.covers(path))).chain
  }
}

module.exports = { Dispatcher }

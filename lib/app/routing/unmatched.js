'use strict'
// The chains for requests that no route answers. A group with a `notFound` owns its prefix: a route from
// outside that merely reaches into it, such as the App's `/*`, has no say on what is missing there.

const { fromLatin1 } = require('../../core/exchange/text')
const { methodNotAllowed } = require('../http-error')
const { isCorsPolicy } = require('../middleware/cors')
const { kContext } = require('../symbols')
const { buildChain, errorHandlersFor, middlewareFor } = require('./chains')
const { Prefix } = require('./prefix')

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {import('../request-context').Chain} Chain
 * @typedef {import('./scope').Mount} Mount
 * @typedef {import('./scope').Route} Route
 * @typedef {import('../../core/exchange/exchange').Exchange} Exchange
 * @typedef {{ prefix: Prefix, mounts: Mount[], chain: Chain }} Owner the App, or a group with a `notFound`
 * @typedef {{ chain: Chain, params: Record<string, string> }} Course
 */

/** @type {Handler} */
const passOn = (_req, _res, next) => next()

/** @type {Handler} */
const refuseMethod = (req, res, next) => {
  const allow = req[kContext].exchange.fact('allow')
  return next(allow === undefined ? undefined : methodNotAllowed(res, allow))
}

/**
 * Deepest first.
 * @param {Mount[]} mounts
 * @returns {Owner[]}
 */
function ownersUnder(mounts) {
  const { scope, prefix } = mounts[mounts.length - 1]
  const children = scope.children.toSorted((a, b) => b.prefix.length - a.prefix.length)
  const deeper = children.flatMap((child) => ownersUnder([...mounts, { ...child, prefix: prefix + child.prefix }]))
  if (mounts.length > 1 && scope.notFoundHandler === null) return deeper
  const outer = mounts.filter((mount) => mount.prefix !== prefix)
  const chain = { ...buildChain(mounts, '/*', [passOn]), ownFrom: middlewareFor(outer, '/*').length }
  return [...deeper, { prefix: new Prefix(prefix), mounts, chain }]
}

/**
 * How many mounts the two have in common, from the App inwards.
 * @param {Mount[]} some
 * @param {Mount[]} others
 */
const sharedDepth = (some, others) =>
  some.filter(({ scope, prefix }, index) => scope === others[index]?.scope && prefix === others[index].prefix).length

/**
 * @param {Route} route
 * @param {Owner} owner
 */
const reachesInto = (route, { prefix, mounts }) =>
  sharedDepth(mounts, route.mounts) < mounts.length && prefix.isDeeperThan(route.pattern)

class Unmatched {
  #scope
  #owners

  /** @param {import('./scope').Scope} scope of an App, as it is now */
  constructor(scope) {
    this.#scope = scope
    this.#owners = ownersUnder([{ scope, prefix: '' }])
  }

  /**
   * @param {Exchange} exchange matches no route
   * @returns {Course}
   */
  courseOf(exchange) {
    const { path } = exchange
    const preflight = this.#preflight(exchange)
    if (preflight !== null) return { chain: preflight, params: {} }
    const owner = this.#ownerOf(path)
    const allowed = exchange.fact('allow')?.split(', ') ?? []
    const known = allowed.flatMap((method) => this.routeFor(method, path) ?? [])
    const route = known.find((each) => !each.pattern.endsWith('*') || !reachesInto(each, owner))
    if (route === undefined) return { chain: owner.chain, params: owner.prefix.paramsOf(path) }
    // The 405 is shaped as the errors of the path's own route are.
    const mounts = sharedDepth(owner.mounts, route.mounts) === owner.mounts.length ? route.mounts : owner.mounts
    const handlers = owner.chain.handlers.with(-1, refuseMethod)
    return {
      chain: { ...owner.chain, handlers, errorHandlers: errorHandlersFor(mounts) },
      params: new Prefix(mounts[mounts.length - 1].prefix).paramsOf(path),
    }
  }

  /**
   * Where a request goes that its route has passed on, if the path is another group's.
   * @param {Route} route
   * @param {string} path
   * @returns {Course | null}
   */
  courseAfter(route, path) {
    const owner = this.#ownerOf(path)
    if (!reachesInto(route, owner)) return null
    const chain = buildChain(owner.mounts, '/*', [passOn], sharedDepth(owner.mounts, route.mounts))
    return { chain: { ...chain, ownFrom: 0, isUnmatched: true }, params: owner.prefix.paramsOf(path) }
  }

  /**
   * The prefixes of the groups that a route reaches into.
   * @param {Route} route
   */
  prefixesWithin(route) {
    return this.#owners
      .filter((owner) => reachesInto(route, owner))
      .map(({ mounts }) => mounts[mounts.length - 1].prefix)
  }

  /**
   * A preflight matches no route, so it is brought to the `cors()` of the route that it asks about.
   * @param {Exchange} exchange
   */
  #preflight(exchange) {
    const method = exchange.method === 'OPTIONS' ? exchange.header('access-control-request-method') : undefined
    const route = method === undefined ? undefined : this.routeFor(method, exchange.path)
    if (route === undefined) return null
    const { mounts, pattern, handlers } = route
    const policies = [...middlewareFor(mounts.slice(1), pattern, isCorsPolicy), ...handlers.filter(isCorsPolicy)]
    return policies.length === 0 ? null : buildChain(mounts.slice(0, 1), '/*', [...policies, refuseMethod])
  }

  /**
   * The route that such a request would reach.
   * @param {string} method
   * @param {string} path
   */
  routeFor(method, path) {
    const id = this.#scope.table.find(method, fromLatin1(path))
    return id === null ? undefined : this.#scope.routes[id]
  }

  /** @param {string} path */
  #ownerOf(path) {
    // The App comes last, and covers every path.
    return /** @type {Owner} */ (this.#owners.find(({ prefix }) => prefix.covers(path)))
  }
}

module.exports = { Unmatched }

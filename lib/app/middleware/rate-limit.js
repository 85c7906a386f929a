'use strict'
// `rateLimit()`. The engine keeps the counts, under a name that each thread must give the same limiter.

const { inspect } = require('node:util')
const { invalidArgument } = require('../../core/errors')
const { MAX_INT32, callable, checkOptions, integer, invalidOption } = require('../../core/options')
const { countRequest, noteRateLimited } = require('../../core/server/rate-limits')
const { refusal } = require('../http-error')
const { kContext } = require('../symbols')

/** @typedef {import('../request-context').Handler} Handler */

const RULES = { limit: integer(0, MAX_INT32), window: integer(1, MAX_INT32), key: callable }

/** A limiter's terms, and how many with those terms this thread made before it. @type {WeakMap<Handler, { terms: string, rank: number }>} */
const limiters = new WeakMap()
/** By terms. @type {Map<string, number>} */
const made = new Map()

/**
 * @param {import('../routing/scope').Scope} scope
 * @returns {Handler[]}
 */
const handlersOf = ({ middleware, routes, children }) => [
  ...middleware.map(({ handler }) => handler),
  ...routes.flatMap(({ handlers }) => handlers),
  ...children.flatMap(({ scope }) => handlersOf(scope)),
]

/**
 * Limiters with the same terms are numbered within their App, so that those which only one thread makes
 * shift none. One that is called by another handler cannot be found there, and keeps its rank.
 * @param {{ terms: string, rank: number }} own
 * @param {import('../routing/scope').Scope} scope
 */
function nameOf(own, scope) {
  const inApp = [...new Set(handlersOf(scope))].flatMap((handler) => limiters.get(handler) ?? [])
  const earlier = inApp.filter(({ terms, rank }) => terms === own.terms && rank < own.rank)
  return `${own.terms}:${inApp.includes(own) ? earlier.length : `inner${own.rank}`}`
}

/**
 * @param {import('../request-context').RequestContext} context
 * @param {number} wait in milliseconds
 */
function tooManyRequests({ exchange, res }, wait) {
  noteRateLimited(exchange)
  if (!exchange.started && !exchange.ended) res.header('retry-after', Math.ceil(wait / 1000))
  return refusal(429, 'UNODE_RATE_LIMITED', 'Too Many Requests')
}

/**
 * @param {import('../../../index').RateLimitOptions} options
 * @returns {Handler}
 */
function rateLimit(options) {
  checkOptions(options, RULES)
  const { limit, window, key: keyOf = (/** @type {{ ip: string }} */ req) => req.ip } = options
  if (limit === undefined || window === undefined) throw invalidOption('rateLimit() needs "limit" and "window"')
  const terms = `${limit}/${window}`
  const own = { terms, rank: made.get(terms) ?? 0 }
  made.set(terms, own.rank + 1)
  /** @type {WeakMap<object, import('../../core/server/rate-limits').Limiter>} */
  const byApp = new WeakMap()

  /** @type {Handler} */
  const handler = (req, _res, next) => {
    const context = req[kContext]
    const { app, exchange } = context
    const key = keyOf(/** @type {any} */ (req))
    if (typeof key !== 'string' && typeof key !== 'number') {
      throw invalidArgument(`The key of rateLimit() must be a string or a number, not ${inspect(key, { depth: 0 })}`)
    }
    let limiter = byApp.get(app)
    if (limiter === undefined) {
      limiter = { name: nameOf(own, app.scope), limit, window }
      byApp.set(app, limiter)
    }
    const proceed = (/** @type {number} */ wait) => next(wait > 0 && tooManyRequests(context, wait))
    const wait = countRequest(exchange, limiter, String(key))
    return typeof wait === 'number' ? proceed(wait) : wait.then(proceed)
  }
  limiters.set(handler, own)
  return handler
}

module.exports = { rateLimit }

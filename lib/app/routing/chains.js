'use strict'
// The handlers that a request meets, gathered from the scopes that it passes through.

const { kContext } = require('../symbols')
const { Prefix } = require('./prefix')

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {import('../request-context').Chain} Chain
 * @typedef {import('./scope').Mount} Mount
 */

/** @type {WeakSet<Handler>} */
const fileServers = new WeakSet()

/**
 * Middleware ahead of this handler will match its prefix in any letter case. On a disk that ignores case,
 * `use('/private')` seems to guard a folder named `Private`, and so it must.
 * @param {Handler} handler
 */
function markAsFileServer(handler) {
  fileServers.add(handler)
  return handler
}

/**
 * @param {Mount[]} mounts
 * @param {string} pattern what is known of the paths that will come
 * @param {(handler: Handler) => boolean} [isWanted]
 * @param {Handler[]} [later] the handlers that follow the middleware
 * @returns {Handler[]}
 */
function middlewareFor(mounts, pattern, isWanted = () => true, later = []) {
  const all = mounts.flatMap((mount) => mount.scope.middleware.map((each) => ({ ...each, mount })))
  const lastFileServer = [...all.map(({ handler }) => handler), ...later].findLastIndex((each) => fileServers.has(each))
  return all.flatMap(({ mount, prefix: own, handler }, index) => {
    if (!isWanted(handler)) return []
    if (own === '') return [handler]
    const prefix = new Prefix(mount.prefix + own, index < lastFileServer)
    const covered = prefix.coversRoute(pattern)
    if (covered !== undefined) return covered ? [handler] : []
    return [(req, res, next) => (prefix.covers(req[kContext].exchange.path) ? handler(req, res, next) : next())]
  })
}

/** @param {Mount[]} mounts */
const errorHandlersFor = (mounts) => mounts.flatMap(({ scope }) => scope.errorHandler ?? []).reverse()

/**
 * @param {Mount[]} mounts
 * @param {string} pattern
 * @param {Handler[]} handlers
 * @param {number} [passed] how many of the mounts have had their middleware run already
 * @returns {Chain}
 */
function buildChain(mounts, pattern, handlers, passed = 0) {
  const notFound = mounts.findLast(({ scope }) => scope.notFoundHandler)?.scope.notFoundHandler ?? null
  const later = notFound && pattern.endsWith('*') ? [...handlers, notFound] : handlers
  const middleware = middlewareFor(mounts.slice(passed), pattern, undefined, later)
  return {
    handlers: [...middleware, ...handlers],
    ownFrom: middleware.length,
    errorHandlers: errorHandlersFor(mounts),
    notFound,
  }
}

module.exports = { buildChain, middlewareFor, errorHandlersFor, markAsFileServer }

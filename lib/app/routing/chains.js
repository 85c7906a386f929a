'use strict'
// The handlers that a request meets, gathered from the scopes that it passes through.

const { kContext } = require('../symbols')
const { Prefix } = require('./prefix')

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {import('../request-context').Chain} Chain
 * @typedef {import('./scope').Mount} Mount
 */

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
  const middleware = middlewareFor(mounts.slice(passed), pattern)
  return {
    handlers: [...middleware, ...handlers],
    ownFrom: middleware.length,
    errorHandlers: errorHandlersFor(mounts),
    notFound: mounts.findLast(({ scope }) => scope.notFoundHandler)?.scope.notFoundHandler ?? null,
  }
}

module.exports = { buildChain, middlewareFor, errorHandlersFor }

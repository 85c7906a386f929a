'use strict'
// An App's routes as their author wrote them: one entry for each, without the aliases that the table needs.

/**
 * A group's `/` goes by its bare prefix, where that serves it too.
 * @param {import('./scope').Route[]} routes
 * @returns {import('../../../index').RouteInfo[]}
 */
function listRoutes(routes) {
  const aliases = routes.filter(({ isAlias }) => isAlias)
  return routes
    .filter(({ isAlias }) => !isAlias)
    .map(({ method, pattern, handlers, options }) => {
      const alias = aliases.find((other) => other.handlers === handlers && `${other.pattern}/` === pattern)
      return { method: method ?? 'ALL', path: (alias?.pattern ?? pattern) || '/', options }
    })
}

module.exports = { listRoutes }

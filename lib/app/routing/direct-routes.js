'use strict'
// Tells the engine which routes it may answer without JavaScript: those whose one handler is a
// `serveStatic()` or a `fixed()`, on the paths that no middleware can cover.

const { unescape: decodeLoosely } = require('node:querystring')
const { isTracing } = require('../../core/exchange/diagnostics')

/** @typedef {(table: import('../../native/binding').RouteTable, id: number, guarded: string[]) => void} Declaration */

/** @type {WeakMap<object, Declaration>} */
const declarations = new WeakMap()

/**
 * @param {import('../request-context').Handler} handler answers as the engine would, for when it may not
 * @param {Declaration} declaration
 */
function withDirectAnswer(handler, declaration) {
  declarations.set(handler, declaration)
  return handler
}

/**
 * How the paths start on which a route has middleware. It errs towards too many.
 * @param {import('./scope').Route} route
 */
const guardedStarts = ({ mounts }) =>
  mounts.flatMap((mount) =>
    mount.scope.middleware.map(({ prefix }) =>
      prefix === '' ? '' : decodeLoosely((mount.prefix + prefix).replace(/\/[:*].*/s, '')),
    ),
  )

class DirectRoutes {
  #isDeclared = false
  #hasAnswers = false
  #scope

  /** @param {import('./scope').Scope} scope */
  constructor(scope) {
    this.#scope = scope
  }

  declare() {
    const { table, routes } = this.#scope
    this.#forget()
    this.#isDeclared = true
    if (isTracing()) return
    for (const [id, route] of routes.entries()) {
      const declaration = route.handlers.length === 1 ? declarations.get(route.handlers[0]) : undefined
      declaration?.(table, id, guardedStarts(route))
      this.#hasAnswers ||= declaration !== undefined
    }
  }

  /** New middleware applies at once, and a run of changes is declared together. */
  reconsider() {
    if (!this.#isDeclared) return
    this.#isDeclared = false
    this.#forget()
    queueMicrotask(() => this.declare())
  }

  #forget() {
    if (this.#hasAnswers) this.#scope.table.forgetAnswers()
    this.#hasAnswers = false
  }
}

module.exports = { DirectRoutes, withDirectAnswer }

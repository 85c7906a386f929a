'use strict'
// Tells the engine which routes it may answer without JavaScript: those whose one handler is a
// `serveStatic()` or a `fixed()`, on the paths that no middleware can cover.

const { unescape: decodeLoosely } = require('node:querystring')
const { isTracing } = require('../../core/exchange/diagnostics')
const { foldName } = require('./prefix')
const { Unmatched } = require('./unmatched')

/** @typedef {(table: import('../../native/binding').RouteTable, id: number, guarded: number[]) => void} Declaration */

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

/** The text with which every path under a prefix starts, in any letter case. @param {string} prefix */
const fixedStart = (prefix) => foldName(decodeLoosely(prefix.replace(/\/[:*].*/s, '')))

/**
 * The engine's lists of how the paths start that middleware may cover, or that a group with a `notFound` owns.
 * A mount's routes share one, so that memory does not grow with routes times middleware.
 */
class GuardedLists {
  /** By scope and prefix. @type {Map<import('./scope').Scope, Map<string, number>>} */
  #numbers = new Map()
  #table
  #unmatched

  /** @param {import('./scope').Scope} scope of an App */
  constructor(scope) {
    this.#table = scope.table
    this.#unmatched = new Unmatched(scope)
  }

  /** @param {import('./scope').Route} route */
  numbersFor(route) {
    const numbers = route.mounts
      .filter(({ scope }) => scope.middleware.length > 0)
      .map((mount) => this.#numberOf(mount))
    const owned = route.pattern.endsWith('*') ? this.#unmatched.prefixesWithin(route) : []
    return owned.length === 0 ? numbers : [...numbers, this.#table.addGuarded(owned.map(fixedStart))]
  }

  /** @param {import('./scope').Mount} mount */
  #numberOf({ scope, prefix }) {
    const byPrefix = this.#numbers.get(scope) ?? new Map()
    const number =
      byPrefix.get(prefix) ??
      this.#table.addGuarded(scope.middleware.map((each) => each.prefix && fixedStart(prefix + each.prefix)))
    this.#numbers.set(scope, byPrefix.set(prefix, number))
    return number
  }
}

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
    const guarded = new GuardedLists(this.#scope)
    for (const [id, route] of routes.entries()) {
      const declaration = route.handlers.length === 1 ? declarations.get(route.handlers[0]) : undefined
      declaration?.(table, id, guarded.numbersFor(route))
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

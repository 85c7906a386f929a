'use strict'
// What is registered on one App or Router. A route climbs from its own scope through each scope
// that mounts it, so a group is served by the same path as any other route.

const { codedError, invalidArgument } = require('../../core/errors')
const { createRouteTable, paramNames } = require('../../core/server/routes')
const { SocketTable } = require('../../core/websocket/table')

/** Stands in the place of a method. */
const WEBSOCKET = 'WS'

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {{ scope: Scope, prefix: string }} Mount
 *
 * @typedef {object} Route
 * @property {string | null} method `null` for every method
 * @property {string} pattern
 * @property {string[]} names of its parameters
 * @property {Handler[]} handlers
 * @property {import('../../../index').RouteOptions} options
 * @property {Mount[]} mounts its scopes from the outermost in, each with its whole prefix
 * @property {boolean} isAlias it gives way to a route of the same shape
 */

class Scope {
  /** @type {Route[]} */
  routes = []
  /** @type {{ prefix: string, handler: Handler }[]} */
  middleware = []
  /** @type {import('../request-context').ErrorHandler | null} */
  errorHandler = null
  /** @type {Handler | null} */
  notFoundHandler = null
  /** @type {Mount[]} */
  children = []
  table = createRouteTable()
  sockets = new SocketTable()
  /** Called after any change to this scope or one under it. */
  onChange = () => {}
  /** @type {Mount[]} */
  #parents = []

  /**
   * @param {string | null} method
   * @param {string} pattern
   * @param {Handler[]} handlers
   * @param {Route['options']} options
   */
  addRoute(method, pattern, handlers, options) {
    this.#register({ method, pattern, names: [], handlers, options, mounts: [], isAlias: false })
  }

  /**
   * Has a route also serve another path, unless that has a route of its own.
   * @param {Route} route one of this scope's
   * @param {string} pattern
   */
  addAlias(route, pattern) {
    this.#register({ ...route, pattern, mounts: route.mounts.slice(1), isAlias: true })
  }

  /**
   * @param {string} prefix
   * @param {Scope} child
   */
  mount(prefix, child) {
    if (this.#isWithin(child)) throw invalidArgument('A router cannot be mounted inside itself')
    // Aliases go last, so that they find the routes to which they give way.
    for (const route of child.routes) this.#adopt(prefix, route)
    for (const route of child.routes) this.#adoptAlias(prefix, route)
    child.#parents.push({ scope: this, prefix })
    this.children.push({ scope: child, prefix })
    this.changed()
  }

  changed() {
    this.onChange()
    for (const { scope } of this.#parents) scope.changed()
  }

  /**
   * @param {Scope} other
   * @returns {boolean}
   */
  #isWithin(other) {
    return this === other || this.#parents.some(({ scope }) => scope.#isWithin(other))
  }

  /**
   * @param {string} prefix
   * @param {Route} route
   */
  #adopt(prefix, route) {
    const mounts = route.mounts.map((mount) => ({ scope: mount.scope, prefix: prefix + mount.prefix }))
    this.#register({ ...route, pattern: prefix + route.pattern, mounts })
  }

  /**
   * A group's `/` also serves the bare prefix.
   * @param {string} prefix
   * @param {Route} route
   */
  #adoptAlias(prefix, route) {
    if (route.pattern === '/' && prefix !== '') this.#adopt(prefix, { ...route, pattern: '', isAlias: true })
  }

  /** @param {Route} given */
  #register(given) {
    const pattern = given.pattern === '*' ? '/*' : given.pattern
    const names = paramNames(pattern || '/')
    const route = { ...given, pattern, names, mounts: [{ scope: this, prefix: '' }, ...given.mounts] }
    if (!this.claim(route)) {
      if (route.isAlias) return
      const message = `Duplicate route ${route.method ?? 'ALL'} ${pattern || '/'}: another route matches the same paths`
      throw codedError('UNODE_DUPLICATE_ROUTE', message)
    }
    this.routes.push(route)
    this.onChange()
    for (const { scope, prefix } of this.#parents) {
      scope.#adopt(prefix, route)
      scope.#adoptAlias(prefix, route)
    }
  }

  /**
   * Enters a route in the table. False if its shape is taken.
   * @param {Route} route
   */
  claim({ method, pattern, options }) {
    // A stand-in for the prefix to come, which keeps '' and '/' apart.
    return this.enter(method, `/group${pattern}`, options)
  }

  /**
   * @param {string | null} method
   * @param {string} pattern
   * @param {Route['options']} options
   */
  enter(method, pattern, { handlerTimeout }) {
    const id = this.routes.length
    return method === WEBSOCKET ? this.sockets.add(pattern, id) : this.table.add(method, pattern, id, handlerTimeout)
  }
}

/** The scope of an App, whose table is the one that the engine matches. */
class RootScope extends Scope {
  /** Throws if the table may no longer change. */
  checkOpen = () => {}

  /** @param {Route} route */
  claim({ method, pattern, options }) {
    this.checkOpen()
    return this.enter(method, pattern || '/', options)
  }
}

module.exports = { Scope, RootScope, WEBSOCKET }

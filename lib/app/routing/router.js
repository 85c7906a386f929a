'use strict'
// The methods that register routes and middleware, shared by `App` and `Router`.

const { inspect } = require('node:util')
const { invalidArgument } = require('../../core/errors')
const { invalidOption } = require('../../core/options')
const { paramNames } = require('../../core/server/routes')
const { processLog } = require('../log')
const { isSchema, takeOptions } = require('./route-options')
const { Scope, WEBSOCKET } = require('./scope')
const { kScope } = require('../symbols')
const { upgraderFor } = require('../websocket')

/** @typedef {import('../request-context').Handler} Handler */

/** A warning and no error, since the rest of such a program works. @param {string} fault */
const warnOfArgument = (fault) => processLog.warnOnce('UNODE_INVALID_ARGUMENT', fault)

/**
 * @param {unknown[]} given functions, or arrays of them
 * @param {string} caller
 */
function checkHandlers(given, caller) {
  const handlers = given.flat(Infinity)
  if (handlers.length === 0) throw invalidArgument(`${caller} needs a handler`)
  for (const handler of handlers) {
    if (handler instanceof Routable)
      throw invalidArgument(`${caller} was given a router: mount it with group(prefix, router)`)
    if (isSchema(handler)) throw invalidArgument(`${caller} was given a schema: put it in the options, as in { body }`)
    if (typeof handler !== 'function') throw invalidArgument(`${caller} needs functions, not ${inspect(handler)}`)
  }
  return /** @type {Handler[]} */ (handlers)
}

/**
 * @param {unknown[]} given
 * @param {string} caller
 */
function checkOneHandler(given, caller) {
  const [handler] = checkHandlers(given.slice(0, 1), caller)
  const hasOthers = given.flat(Infinity).some((each, index) => index > 0 && each !== undefined)
  if (hasOthers) warnOfArgument(`${caller} takes one function, and ignores the rest`)
  return handler
}

/**
 * Without its closing slash.
 * @param {unknown} prefix
 */
function checkPrefix(prefix) {
  if (typeof prefix !== 'string') throw invalidArgument(`A prefix must be a string, not ${inspect(prefix)}`)
  const trimmed = prefix.replace(/(^\*|\/\*?)$/, '')
  if (trimmed !== '') paramNames(`${trimmed}/`)
  return trimmed
}

class Routable {
  /** @param {Scope} scope */
  constructor(scope) {
    this[kScope] = scope
  }

  /** @param {[string, ...Handler[]]} route */
  get(...route) {
    return this.#route('GET', route)
  }

  /** @param {[string, ...Handler[]]} route */
  post(...route) {
    return this.#route('POST', route)
  }

  /** @param {[string, ...Handler[]]} route */
  put(...route) {
    return this.#route('PUT', route)
  }

  /** @param {[string, ...Handler[]]} route */
  patch(...route) {
    return this.#route('PATCH', route)
  }

  /** @param {[string, ...Handler[]]} route */
  delete(...route) {
    return this.#route('DELETE', route)
  }

  /** @param {[string, ...Handler[]]} route */
  options(...route) {
    return this.#route('OPTIONS', route)
  }

  /** @param {[string, ...Handler[]]} route */
  head(...route) {
    return this.#route('HEAD', route)
  }

  /** @param {[string, ...Handler[]]} route */
  all(...route) {
    return this.#route(null, route)
  }

  /**
   * @param {string} pattern
   * @param {...unknown} rest middleware, and then the behaviour
   */
  websocket(pattern, ...rest) {
    const upgrader = upgraderFor(rest.pop())
    return this.#route(WEBSOCKET, [pattern, .../** @type {Handler[]} */ (rest), upgrader])
  }

  /** @param {...(string | Handler)} args */
  use(...args) {
    const prefix = typeof args[0] === 'string' ? checkPrefix(args.shift()) : ''
    const handlers = checkHandlers(args, 'use()')
    if (handlers.some((handler) => handler.length === 4)) {
      warnOfArgument(
        "use() calls with (req, res, next), never Express's (error, req, res, next). Errors go to onError()",
      )
    }
    for (const handler of handlers) this[kScope].middleware.push({ prefix, handler })
    return this.#changed()
  }

  /**
   * @param {string} prefix
   * @param {Router} router
   * @param {undefined} [extra]
   */
  group(prefix, router, extra) {
    if (!(router instanceof Router)) {
      throw invalidArgument("group() needs a prefix and a Router. Middleware goes in the router's use()")
    }
    if (extra !== undefined) {
      warnOfArgument(`group('${prefix}') ignores what follows its Router. Middleware goes in the router's use()`)
    }
    this[kScope].mount(checkPrefix(prefix), router[kScope])
    return this
  }

  /** @param {import('../request-context').ErrorHandler[]} given */
  onError(...given) {
    this[kScope].errorHandler = /** @type {any} */ (checkOneHandler(given, 'onError()'))
    return this.#changed()
  }

  /** @param {Handler[]} given */
  notFound(...given) {
    this[kScope].notFoundHandler = checkOneHandler(given, 'notFound()')
    return this.#changed()
  }

  /**
   * @param {string | null} method
   * @param {[string, ...Handler[]]} route
   */
  #route(method, [pattern, ...args]) {
    if (typeof pattern !== 'string') throw invalidArgument(`A route's path must be a string, not ${inspect(pattern)}`)
    const options = takeOptions(args)
    // The engine does not match these routes, and so cannot tell their handshakes from other requests.
    if (method === WEBSOCKET && options.handlerTimeout !== undefined) {
      throw invalidOption('A WebSocket route has no "handlerTimeout" of its own. The App\'s covers its handshake')
    }
    const handlers = checkHandlers(args, `${method ?? 'ALL'} ${pattern}`)
    const validator = Object.values(options).some(isSchema) && require('../schemas/validator').validatorFor(options)
    this[kScope].addRoute(method, pattern, validator ? handlers.toSpliced(-1, 0, validator) : handlers, options)
    return this
  }

  #changed() {
    this[kScope].changed()
    return this
  }
}

class Router extends Routable {
  /** @param {undefined} [extra] */
  constructor(extra) {
    if (extra !== undefined) warnOfArgument('A Router ignores its argument. Its prefix is given to group()')
    super(new Scope())
  }
}

module.exports = { Routable, Router }

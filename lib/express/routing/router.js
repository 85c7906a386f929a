'use strict'
// `express.Router` with indexed dispatch: Express's own routers, with one more prototype.

const diagnostics = require('node:diagnostics_channel')
const { rememberMounts } = require('./patterns')
const { prefixOf } = require('./prefix')
const { guardLayer, guardParamCallbacks, rejections } = require('./rejections')
const { StackIndex } = require('./stack-index')
const { RouterWalk } = require('./walk')
const { watchStack } = require('./watched-stack')

/** @import { ExpressAdapter, Next, Request, Router } from './shapes' */

const INDEX = Symbol('index')
const SLASH = 0x2f

/** Express 5's router publishes to these, with state that only its own dispatch can keep. */
const TRACE_CHANNELS = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'].map((event) =>
  diagnostics.channel(`tracing:express.router.request:${event}`),
)
const isTraced = () => TRACE_CHANNELS.some((channel) => channel.hasSubscribers)

/** @param {import('../installation').Installation} installation */
function createRouting(installation) {
  const Stock = installation.express.Router
  const isExpress4 = installation.major === 4
  const routerModule = isExpress4 ? './lib/router' : 'router'
  // Express 4's routers inherit from the function itself.
  const stockMethods = isExpress4 ? Stock : Stock.prototype
  const stockHandle = stockMethods.handle
  const isKnown = isExpress4 ? installation.knows() : installation.knows('router')
  const stockMatch = isKnown && installation.require(`${routerModule}${isExpress4 ? '' : '/lib'}/layer`).prototype.match
  const canIndex =
    isKnown &&
    installation.defines(routerModule, stockHandle) &&
    installation.defines(`${routerModule}${isExpress4 ? '' : '/lib'}/layer`, stockMatch)

  /**
   * @param {object} [options]
   * @returns {Router}
   */
  function Router(options) {
    const router = isExpress4
      ? Object.setPrototypeOf(Stock(options), Router)
      : Reflect.construct(Stock, [options], new.target ?? Router)
    if (canIndex) watchStack(router)
    return router
  }
  Object.setPrototypeOf(Router, Stock)
  if (!isExpress4) Router.prototype = Object.create(stockMethods)
  const methods = isExpress4 ? Router : Router.prototype

  /**
   * Takes over a router that came from Express itself, as those of libraries do. Anything else is left alone.
   * @param {any} router
   */
  function adopt(router) {
    if (typeof router !== 'function' || !Array.isArray(router.stack)) return
    const child = isExpress4 ? router : Object.getPrototypeOf(router)
    if (Object.getPrototypeOf(child) === stockMethods) Reflect.setPrototypeOf(child, methods)
  }

  /**
   * The same for one that Express has just made for an app.
   * @param {any} router
   */
  function adoptNew(router) {
    adopt(router)
    if (canIndex) watchStack(router)
  }

  /** @type {ExpressAdapter} */
  const adapter = {
    isExpress4,
    keepsRewrittenSlash: !isExpress4 && !installation.versionOf('router').startsWith('2.2.'),
    parseUrl: installation.require('parseurl'),
    indexOf: (router, stack) => /** @type {any} */ (router)[INDEX] ?? adapter.reindex(router, stack),
    reindex(router, stack) {
      for (const layer of stack) adopt(layer.handle)
      const index = new StackIndex(stack, (layer) => prefixOf(layer, stockMatch))
      Reflect.defineProperty(router, INDEX, { value: index, configurable: true })
      return index
    },
  }

  /**
   * @this {Router}
   * @param {Request} req
   * @param {unknown} res
   * @param {Next} exit
   */
  function handle(req, res, exit) {
    const guards = isExpress4 && rejections.areWanted
    if (guards) guardParamCallbacks(this)
    const { url } = req
    const isUsual = typeof url === 'string' && url.charCodeAt(0) === SLASH && req.method !== 'OPTIONS'
    if (canIndex && isUsual && exit && stockMethods.handle === stockHandle && (isExpress4 || !isTraced())) {
      return new RouterWalk(adapter, this, req, res, exit).start()
    }
    if (guards) {
      for (const layer of this.stack) {
        adopt(layer.handle)
        guardLayer(layer)
      }
    }
    return stockMethods.handle.call(this, req, res, exit)
  }
  methods.handle = handle

  /**
   * @this {Router}
   * @param {...unknown} args
   */
  methods.use = function use(...args) {
    const known = this.stack.length
    const result = stockMethods.use.apply(this, args)
    rememberMounts(this.stack.slice(known), args[0])
    return result
  }

  return { Router, adopt, adoptNew }
}

module.exports = { createRouting }

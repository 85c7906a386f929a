'use strict'
// What an app has beyond Express's own: `listen` on the engine, our router, and our settings.

const { preset } = require('../core/preset')
const { isPrimary } = require('../core/threads/identity')
const { withPlainQueryPath } = require('./form')
const { listen, ENGINE_OPTIONS } = require('./listen')
const { engineOptionsFrom } = require('./options')
const { rejections, SETTING: CATCH_ASYNC_ERRORS } = require('./routing/rejections')
const { addWebSockets } = require('./websockets')

const QUERY_PARSER = 'query parser fn'
/** While Express has this setting on, a mounted app takes `trust proxy` from its parent. */
const HAS_DEFAULT_TRUST = '@@symbol:trust_proxy_default'

/**
 * @param {import('./installation').Installation} installation
 * @param {Pick<ReturnType<typeof import('./routing/router').createRouting>, 'adopt' | 'adoptNew'>} routing
 */
function createApplication(installation, { adopt, adoptNew }) {
  const stock = installation.express.application
  const isExpress4 = installation.major === 4
  const stockParser = installation.knows() && installation.require('./lib/utils').compileQueryParser('extended')
  const fastParser = stockParser && withPlainQueryPath(stockParser)

  const application = Object.create(stock)
  application.isPrimary = isPrimary

  /** @param {...any} args the name alone, to read a setting */
  application.set = function set(...args) {
    if (args.length > 1) {
      if (args[0] === CATCH_ASYNC_ERRORS && args[1]) rejections.areWanted = true
      if (args[0] === QUERY_PARSER && args[1] === stockParser) args[1] = fastParser
    }
    return stock.set.apply(this, args)
  }

  application.listen = function listenOnEngine(/** @type {unknown[]} */ ...args) {
    return listen(this, args, { reportsErrors: !isExpress4 })
  }

  if (isExpress4) {
    application.lazyrouter = function lazyrouter() {
      const isNew = !this._router
      stock.lazyrouter.call(this)
      if (isNew) adoptNew(this._router)
      else adopt(this._router)
    }
  }

  /**
   * @param {any} app fresh from Express
   * @param {unknown} options
   */
  function prepare(app, options) {
    Object.defineProperty(app, ENGINE_OPTIONS, { value: engineOptionsFrom(options) })
    const { trustProxy } = app[ENGINE_OPTIONS]
    if (trustProxy !== undefined) app.set('trust proxy', trustProxy)
    else if (preset.trustProxy !== undefined) {
      app.set('trust proxy', preset.trustProxy)
      Object.defineProperty(app.settings, HAS_DEFAULT_TRUST, { value: true })
    }
    app.set(QUERY_PARSER, app.get(QUERY_PARSER))
    addWebSockets(app)
    if (!isExpress4) adoptLazyRouter(app)
  }

  /**
   * Express 5 makes the router when it is first read, from the settings of that moment.
   * @param {any} app
   */
  function adoptLazyRouter(app) {
    const read = Object.getOwnPropertyDescriptor(app, 'router')?.get
    if (!read) return
    /** @type {unknown} */
    let router
    Object.defineProperty(app, 'router', {
      get() {
        if (router === undefined) {
          router = read.call(app)
          adoptNew(router)
        }
        return router
      },
    })
  }

  return { application, prepare }
}

module.exports = { createApplication }

'use strict'

const { invalidArgument } = require('../core/errors')
const { checkOptions, resolveSettings } = require('../core/options')
const { NO_ROUTE } = require('../core/exchange/records')
const { Server } = require('../core/server')
const { Shutdown } = require('../core/server/shutdown')
const { countSubscribers, publish } = require('../core/websocket/topics')
const { Closing } = require('./closing')
const { DirectRoutes } = require('./routing/direct-routes')
const { Dispatcher } = require('./routing/dispatcher')
const { APP_RULES, CLOSE_RULES, SHUTDOWN_RULES, endpointOf } = require('./options')
const { Routable } = require('./routing/router')
const { RootScope } = require('./routing/scope')

const DEFAULT_CLOSE_TIMEOUT = 10_000

class App extends Routable {
  #server
  #directRoutes
  #closing = new Closing()

  /** @param {import('../../index').AppOptions} [options] */
  constructor(options = {}) {
    const settings = resolveSettings(options, { rules: APP_RULES })
    const scope = new RootScope()
    super(scope)
    this.logger = options.logger ?? console
    const keepsRequest = options.requestLifetime === 'response'
    const dispatcher = new Dispatcher(scope, {
      settings,
      keepsRequest,
      report: (error) => this.#report(error),
      inform: (line) => (this.logger.info ?? this.logger.log ?? console.log).call(this.logger, line),
      whenClosing: this.#closing.listen,
    })
    this.#directRoutes = new DirectRoutes(scope)
    scope.onChange = () => {
      dispatcher.forgetChains()
      this.#directRoutes.reconsider()
    }
    scope.checkOpen = () => this.#server.checkRoutesOpen()
    /** @param {number} timeout */
    const close = (timeout) => this.close({ timeout })
    this.#server = new Server(settings, {
      onRequest: dispatcher.dispatch,
      close,
      onJoin: () => this.#closing.cancel(),
      report: (error) => this.#report(error),
      routes: scope.table,
      listRoutes: () => scope.routes.map(({ method, pattern }) => `${method ?? 'ALL'} ${pattern || '/'}`),
      routeOf: (exchange) => {
        scope.sockets.claim(exchange)
        return exchange.route === NO_ROUTE ? undefined : scope.routes[exchange.route].pattern || '/'
      },
    })
    if (options.shutdown) {
      const given = options.shutdown === true ? {} : options.shutdown
      checkOptions(given, SHUTDOWN_RULES, 'shutdown.')
      this.#server.shutdown = new Shutdown({ ...given, close, report: (error) => this.#report(error) })
    }
  }

  get isPrimary() {
    return this.#server.isPrimary
  }

  stats() {
    return this.#server.stats()
  }

  /**
   * @param {unknown} target
   * @param {(address: import('../core/server/endpoint').Address) => void} [callback]
   */
  async listen(target, callback) {
    if (callback !== undefined && typeof callback !== 'function') {
      throw invalidArgument('listen() takes a port or { port, host, path }, and then a callback')
    }
    this.#closing.cancel()
    this.#directRoutes.declare()
    const address = await this.#server.listen(endpointOf(target))
    if (this.isPrimary) callback?.(address)
    return address
  }

  /** @param {{ timeout?: number }} [options] */
  async close(options = {}) {
    checkOptions(options, CLOSE_RULES)
    this.#closing.begin()
    await this.#server.close(options.timeout ?? DEFAULT_CLOSE_TIMEOUT)
  }

  /** @param {import('../../index').TlsOptions} [changes] */
  setSecureContext(changes) {
    this.#server.setSecureContext(changes)
  }

  /**
   * @param {unknown} topic
   * @param {unknown} message
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  publish(topic, message, isBinary, compress) {
    return publish(this.#server.lane, topic, message, isBinary, compress)
  }

  /** @param {unknown} topic */
  numSubscribers(topic) {
    return countSubscribers(this.#server.lane, topic)
  }

  /** @param {unknown} error */
  #report(error) {
    try {
      this.logger.error(error)
    } catch (failure) {
      console.error(error, failure)
    }
  }
}

module.exports = { App }

'use strict'

const { invalidArgument } = require('../core/errors')
const { checkOptions, resolveSettings } = require('../core/options')
const { NO_ROUTE } = require('../core/exchange/records')
const { Server } = require('../core/server')
const { Shutdown } = require('../core/server/shutdown')
const { countSubscribers, publish } = require('../core/websocket/topics')
const { CloseHooks } = require('./close-hooks')
const { Closing } = require('./closing')
const { DirectRoutes } = require('./routing/direct-routes')
const { Dispatcher } = require('./routing/dispatcher')
const { Log } = require('./log')
const { MissingReplies } = require('./missing-replies')
const { isApiDocs } = require('./openapi/api-docs')
const { APP_RULES, CLOSE_RULES, SHUTDOWN_RULES, endpointOf } = require('./options')
const { listRoutes } = require('./routing/listing')
const { Routable } = require('./routing/router')
const { RootScope } = require('./routing/scope')
const { kScope } = require('./symbols')

const DEFAULT_CLOSE_TIMEOUT = 10_000

class App extends Routable {
  #server
  #directRoutes
  #closing = new Closing()
  #log = new Log(this)
  #closeHooks = new CloseHooks(this.#log.error)
  /** @type {import('./test-client').TestClient | null} */
  #testClient = null
  /** @type {import('../core/server').Front} */
  #front
  #hasServed = false

  /** @param {import('../../index').AppOptions} [options] */
  constructor(options = {}) {
    const settings = resolveSettings(options, { rules: APP_RULES })
    const scope = new RootScope()
    super(scope)
    this.logger = options.logger ?? console
    const log = this.#log
    /** @type {Dispatcher} */
    const dispatcher = new Dispatcher(scope, {
      settings,
      scope,
      keepsRequest: options.requestLifetime === 'response',
      log,
      missingReplies: new MissingReplies(log),
      routes: () => this.routes(),
      unmatched: () => dispatcher.unmatched,
      whenClosing: this.#closing.listen,
    })
    this.#directRoutes = new DirectRoutes(scope)
    scope.onChange = () => {
      dispatcher.forgetChains()
      this.#directRoutes.reconsider()
    }
    scope.checkOpen = () => this.#server.checkRoutesOpen()
    this.#front = {
      onRequest: dispatcher.dispatch,
      close: (timeout) => this.close({ timeout }),
      closeHooks: this.#closeHooks,
      onJoin: () => this.#reopen(),
      report: log.error,
      routes: scope.table,
      listRoutes: () => scope.routes.map(({ method, pattern }) => `${method ?? 'ALL'} ${pattern || '/'}`),
      routeOf: (exchange) => {
        scope.sockets.claim(exchange)
        return exchange.route === NO_ROUTE ? undefined : scope.routes[exchange.route].pattern || '/'
      },
    }
    this.#server = new Server(settings, this.#front)
    if (options.shutdown) {
      const given = options.shutdown === true ? {} : options.shutdown
      checkOptions(given, SHUTDOWN_RULES, 'shutdown.')
      this.#server.shutdown = new Shutdown({
        ...given,
        close: (timeout) => this.#drain(timeout),
        // Among the shutdown's own, so that they share its deadline and its exit code.
        hooks: [this.#closeHooks.run, ...[given.hooks ?? []].flat()],
        report: log.error,
      })
    }
  }

  get isPrimary() {
    return this.#server.isPrimary
  }

  stats() {
    return this.#server.stats()
  }

  /** @param {unknown} [what] */
  purge(what) {
    this.#testClient?.purge(what)
    return this.#server.purge(what)
  }

  monitorAddress() {
    return this.#server.monitorAddress()
  }

  /** @param {import('../core/monitor').Collector} collector */
  collectMetrics(collector) {
    this.#server.collectMetrics(collector)
    return this
  }

  /**
   * @param {unknown} target
   * @param {(address: import('../core/server/endpoint').Address) => void} [callback]
   */
  async listen(target, callback) {
    if (callback !== undefined && typeof callback !== 'function') {
      throw invalidArgument('listen() takes a port or { port, host, path }, and then a callback')
    }
    this.#prepare()
    const address = await this.#server.listen(endpointOf(target))
    if (this.isPrimary) callback?.(address)
    return address
  }

  /** @param {{ timeout?: number }} [options] */
  async close(options = {}) {
    checkOptions(options, CLOSE_RULES)
    await this.#drain(options.timeout ?? DEFAULT_CLOSE_TIMEOUT)
    await this.#closeHooks.run()
  }

  [Symbol.asyncDispose ?? Symbol.for('Symbol.asyncDispose')]() {
    return this.close()
  }

  /** @param {() => unknown} hook */
  onClose(hook) {
    this.#closeHooks.add(hook)
    return this
  }

  /**
   * @param {unknown} target
   * @param {import('../../index').TestRequestInit} [init]
   */
  async request(target, init = {}) {
    if (this.#testClient === null) {
      this.#prepare()
      this.#testClient = new (require('./test-client').TestClient)(this.#server.settings, this.#front)
    }
    return this.#testClient.request(target, init)
  }

  routes() {
    return listRoutes(this[kScope].routes)
  }

  /** @param {import('../../index').OpenApiBase} [base] */
  async openapi(base = {}) {
    return require('./openapi/document').buildDocument(this.routes(), base, this.#log)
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
    return publish(this.#server.queue, topic, message, isBinary, compress)
  }

  /** @param {unknown} topic */
  numSubscribers(topic) {
    return countSubscribers(this.#server.queue, topic)
  }

  #prepare() {
    const scope = this[kScope]
    // `/docs/*` does not match `/docs`, which is what people type. This waits so that the program's own route wins.
    for (const route of this.#hasServed ? [] : [...scope.routes]) {
      const isPage = route.handlers.some(isApiDocs) && /.\/\*$/.test(route.pattern)
      if (isPage) scope.addAlias(route, route.pattern.slice(0, -2))
    }
    this.#hasServed = true
    this.#reopen()
    this.#directRoutes.declare()
  }

  #reopen() {
    this.#closing.cancel()
    this.#closeHooks.reset()
  }

  /** @param {number} timeout */
  async #drain(timeout) {
    const client = this.#testClient
    this.#closing.begin()
    await Promise.all([this.#server.close(timeout), client?.close(timeout)])
    if (this.#testClient === client) this.#testClient = null
  }
}

module.exports = { App }

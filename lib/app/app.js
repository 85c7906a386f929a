'use strict'

const { invalidArgument } = require('../core/errors')
const { boolean, checkOptions, either, integer, oneOf, resolveSettings } = require('../core/options')
const { Server } = require('../core/server')
const { Closing } = require('./closing')
const { Dispatcher } = require('./dispatcher')
const { Routable } = require('./router')
const { RootScope } = require('./scope')

const DEFAULT_CLOSE_TIMEOUT = 10_000

/** @type {import('../core/options').Rule} */
const text = { expects: 'a string', accepts: (value) => typeof value === 'string' }

/** @type {Record<string, import('../core/options').Rule>} */
const APP_RULES = {
  logger: { expects: 'an object with an error method', accepts: (value) => typeof Object(value).error === 'function' },
  requestLifetime: oneOf('handler', 'response'),
}

const LISTEN_RULES = { port: integer(0, 65535), host: text, path: text, backlog: integer(1, 65535), ipv6Only: boolean }
const CLOSE_RULES = { timeout: either(integer(0, 2 ** 31 - 1), oneOf(Infinity)) }

/**
 * @param {unknown} target
 * @returns {import('../core/endpoint').Endpoint}
 */
function endpointOf(target) {
  const endpoint = typeof target === 'object' && target !== null ? { ...target } : { port: target ?? null }
  // As it comes from the environment.
  if ('port' in endpoint && typeof endpoint.port === 'string' && /^\d+$/.test(endpoint.port)) {
    endpoint.port = Number(endpoint.port)
  }
  checkOptions(endpoint, LISTEN_RULES)
  const checked = /** @type {import('../core/endpoint').Endpoint} */ (endpoint)
  if ((checked.port === undefined) === (checked.path === undefined)) {
    throw invalidArgument('listen() needs either a port or a path')
  }
  return checked
}

class App extends Routable {
  #server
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
    scope.onChange = () => dispatcher.forgetChains()
    this.#server = new Server(settings, { onRequest: dispatcher.dispatch, routes: scope.table })
  }

  /**
   * @param {unknown} target
   * @param {(address: import('../core/endpoint').Address) => void} [callback]
   */
  async listen(target, callback) {
    if (callback !== undefined && typeof callback !== 'function') {
      throw invalidArgument('listen() takes a port or { port, host, path }, and then a callback')
    }
    this.#closing.cancel()
    const address = await this.#server.listen(endpointOf(target))
    callback?.(address)
    return address
  }

  /** @param {{ timeout?: number }} [options] */
  async close(options = {}) {
    checkOptions(options, CLOSE_RULES)
    this.#closing.begin()
    await this.#server.close(options.timeout ?? DEFAULT_CLOSE_TIMEOUT)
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

'use strict'
// From an exchange to the fetch handler and back. It stays synchronous unless the handler does not.

const { inspect } = require('node:util')
const { traceError } = require('../core/exchange/diagnostics')
const { codedError } = require('../core/errors')
const { clientProtocol, forwardedValue } = require('../core/exchange/proxy-trust')
const { IncomingRequest, twinOf } = require('./request')
const { UrlMaker } = require('./request-url')
const { isLight } = require('./response')
const { abandon, send } = require('./send')
const { Visit } = require('./request-context')

const ERROR_HEAD = 'content-type:text/plain; charset=utf-8\nx-content-type-options:nosniff\n'

/** Whatever was thrown, as text. @param {unknown} error */
function describe(error) {
  try {
    return error instanceof Error ? `${error.name}: ${error.message}` : inspect(error)
  } catch {
    return 'a value that cannot be shown'
  }
}

class Dispatcher {
  #plainUrls = new UrlMaker('http')
  #secureUrls = new UrlMaker('https')
  #config
  #server

  /**
   * @param {import('./options').Config} config
   * @param {unknown} server what the handler finds in its second argument
   */
  constructor(config, server) {
    this.#config = config
    this.#server = server
    this.bodyLimit = config.settings.bodyLimit
    this.trustProxy = config.settings.trustProxy
    this.defaultHost = config.defaultHost ?? 'localhost'
  }

  /** @param {import('../core/exchange/exchange').Exchange} exchange */
  dispatch = (exchange) => {
    const { trustProxy } = this
    const urls = clientProtocol(exchange, trustProxy) === 'https' ? this.#secureUrls : this.#plainUrls
    const host = forwardedValue(exchange, trustProxy, 'x-forwarded-host') ?? exchange.header('host')
    const url = urls.make(host || this.defaultHost, exchange.target)
    if (url === null) return exchange.reply(400, ERROR_HEAD, 'Bad Request: the host and target make no URL')
    const visit = new Visit(exchange, this)
    exchange.observer = visit
    const { fetch, globals } = this.#config
    let result
    try {
      const request = new IncomingRequest(visit, url)
      result = fetch(globals ? request : twinOf(request), { server: this.#server })
      if (!isLight(result) && typeof result?.then === 'function') return this.#awaitAnswer(visit, result)
    } catch (error) {
      return this.#onThrow(visit, error)
    }
    this.#answer(visit, result)
  }

  /**
   * The head has gone, so all that is left is not to look complete.
   * @param {Visit} visit
   * @param {unknown} error
   */
  breakOff(visit, error) {
    traceError(visit.exchange, error)
    this.#report(visit, 'UNODE_STREAM_FAILED', 'The response stream failed', error)
    visit.exchange.abort()
  }

  /**
   * @param {Visit} visit
   * @param {PromiseLike<unknown>} promise
   */
  #awaitAnswer(visit, promise) {
    Promise.resolve(promise).then(
      (response) => this.#answer(visit, response),
      (error) => this.#onThrow(visit, error),
    )
  }

  /**
   * @param {Visit} visit
   * @param {unknown} response
   */
  #answer(visit, response) {
    try {
      send(visit, response)
    } catch (error) {
      this.#fail(visit, 'UNODE_INVALID_RESPONSE', 'No reply could be made', error)
      abandon(visit, response)
    }
  }

  /**
   * @param {Visit} visit
   * @param {any} error
   */
  #onThrow(visit, error) {
    if (visit.isDeparture(error)) return
    try {
      if (typeof error?.getResponse === 'function') return this.#answer(visit, error.getResponse())
    } catch (failure) {
      return this.#fail(visit, 'UNODE_HANDLER_FAILED', 'The getResponse() of an error threw', failure)
    }
    this.#fail(visit, 'UNODE_HANDLER_FAILED', 'The fetch handler threw', error)
  }

  /**
   * @param {Visit} visit
   * @param {`UNODE_${string}`} code
   * @param {string} what
   * @param {unknown} error
   */
  #fail(visit, code, what, error) {
    const { showError, showStack } = this.#config
    let text = 'Internal Server Error'
    if (showStack && error instanceof Error && typeof error.stack === 'string') text += `: ${error.stack}`
    else if (showError || showStack) text += `: ${describe(error)}`
    traceError(visit.exchange, error)
    visit.exchange.reply(500, ERROR_HEAD, text)
    this.#report(visit, code, what, error)
  }

  /**
   * @param {Visit} visit
   * @param {`UNODE_${string}`} code
   * @param {string} what
   * @param {unknown} cause
   */
  #report({ exchange }, code, what, cause) {
    const message = `${what} for ${exchange.method} ${exchange.path}: ${describe(cause)}`
    this.#config.report(codedError(code, message, { cause }))
  }
}

module.exports = { Dispatcher, describe }

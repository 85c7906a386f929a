'use strict'
// From an exchange to the fetch handler and back. It stays synchronous unless the handler does not.

const { inspect } = require('node:util')
const { traceError } = require('../core/exchange/diagnostics')
const { codedError } = require('../core/errors')
const { clientProtocol, forwardedValue } = require('../core/exchange/proxy-trust')
const { IncomingRequest, toRealRequest } = require('./request')
const { UrlMaker } = require('../core/web/request-url')
const { isLight } = require('./response')
const { abandon, send } = require('./send')
const { RequestContext } = require('./request-context')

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
    /** @type {(error: any) => void} */
    this.report = config.report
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
    const context = new RequestContext(exchange, this)
    const { fetch, globals } = this.#config
    let result
    try {
      const request = new IncomingRequest(context, url)
      result = fetch(globals ? request : toRealRequest(request), { server: this.#server })
      if (!isLight(result) && typeof result?.then === 'function') return this.#awaitAnswer(context, result)
    } catch (error) {
      return this.#onThrow(context, error)
    }
    this.#answer(context, result)
  }

  /**
   * The head has been sent, so the reply is aborted: the client must not take it for a whole one.
   * @param {RequestContext} context
   * @param {unknown} error
   */
  breakOff(context, error) {
    traceError(context.exchange, error)
    this.#report(context, 'UNODE_STREAM_FAILED', 'The response stream failed', error)
    context.exchange.abort()
  }

  /**
   * @param {RequestContext} context
   * @param {PromiseLike<unknown>} promise
   */
  #awaitAnswer(context, promise) {
    Promise.resolve(promise).then(
      (response) => this.#answer(context, response),
      (error) => this.#onThrow(context, error),
    )
  }

  /**
   * @param {RequestContext} context
   * @param {unknown} response
   */
  #answer(context, response) {
    try {
      send(context, response)
    } catch (error) {
      this.#fail(context, 'UNODE_INVALID_RESPONSE', 'No reply could be made', error)
      abandon(context, response)
    }
  }

  /**
   * @param {RequestContext} context
   * @param {any} error
   */
  #onThrow(context, error) {
    if (context.isDeparture(error)) return
    try {
      if (typeof error?.getResponse === 'function') return this.#answer(context, error.getResponse())
    } catch (failure) {
      return this.#fail(context, 'UNODE_HANDLER_FAILED', 'The getResponse() of an error threw', failure)
    }
    this.#fail(context, 'UNODE_HANDLER_FAILED', 'The fetch handler threw', error)
  }

  /**
   * @param {RequestContext} context
   * @param {`UNODE_${string}`} code
   * @param {string} what
   * @param {unknown} error
   */
  #fail(context, code, what, error) {
    const { showError, showStack } = this.#config
    let text = 'Internal Server Error'
    if (showStack && error instanceof Error && typeof error.stack === 'string') text += `: ${error.stack}`
    else if (showError || showStack) text += `: ${describe(error)}`
    traceError(context.exchange, error)
    context.exchange.reply(500, ERROR_HEAD, text)
    this.#report(context, code, what, error)
  }

  /**
   * @param {RequestContext} context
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

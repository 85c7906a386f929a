'use strict'
// `req`. Whatever reads the request goes through `context.exchangeForReading()`, which holds the
// request-lifetime rule.

const { inspect } = require('node:util')
const { findCookie } = require('../../core/content/cookies')
const { separatorOf } = require('../../core/exchange/fields')
const { clientAddress, clientProtocol } = require('../../core/exchange/proxy-trust')
const { tlsSession } = require('../../core/tls/options')
const { UwsRequest } = require('../../core/websocket/uws')
const { kContext } = require('../symbols')
const { parseQuery, setOwn } = require('./url')

/**
 * @param {import('../request-context').RequestContext} context
 * @param {string} method
 * @param {unknown} argument
 */
function bodyOf(context, method, argument) {
  if (argument !== undefined) {
    const advice = 'Give the route a `bodyLimit` or a `body` schema instead'
    context.app.log.warnOfIgnored(context, `req.${method}() ignores its argument. ${advice}`)
  }
  return context.bodyForReading()
}

class Request extends UwsRequest {
  /** @type {Record<string, string> | null} */
  #headers = null
  /** @type {Record<string, unknown> | null} */
  #locals = null

  /** @param {import('../request-context').RequestContext} context */
  constructor(context) {
    super()
    /** @type {Record<string, string>} */
    this.params = {}
    this[kContext] = context
  }

  get locals() {
    this.#locals ??= {}
    return this.#locals
  }

  set locals(locals) {
    this.#locals = locals
  }

  get signal() {
    return this[kContext].observer().signal
  }

  get method() {
    return this[kContext].exchangeForReading().method
  }

  get path() {
    return this[kContext].exchangeForReading().path
  }

  get ip() {
    const context = this[kContext]
    return clientAddress(context.exchangeForReading(), context.app.settings.trustProxy)
  }

  get protocol() {
    const context = this[kContext]
    return clientProtocol(context.exchangeForReading(), context.app.settings.trustProxy)
  }

  get secure() {
    return this.protocol === 'https'
  }

  get tls() {
    return tlsSession(this[kContext].exchangeForReading())
  }

  get httpVersion() {
    return this[kContext].exchangeForReading().version
  }

  get headers() {
    const exchange = this[kContext].exchangeForReading()
    if (this.#headers === null) {
      /** @type {Record<string, string>} */
      const headers = {}
      exchange.forEachHeader((name, value) => {
        setOwn(headers, name, Object.hasOwn(headers, name) ? headers[name] + separatorOf(name) + value : value)
      })
      this.#headers = headers
    }
    return this.#headers
  }

  getQueryParams() {
    return parseQuery(this[kContext].exchangeForReading().query)
  }

  /** @param {number | string} key a position or a name */
  getParameter(key) {
    const context = this[kContext]
    context.exchangeForReading()
    const name = typeof key === 'number' ? context.route?.names[key] : key
    return name !== undefined && Object.hasOwn(this.params, name) ? this.params[name] : undefined
  }

  /** @param {string} name */
  getCookie(name) {
    const header = this[kContext].exchangeForReading().header('cookie')
    return header === undefined ? undefined : findCookie(header, name)
  }

  /** @param {undefined} [extra] */
  body(extra) {
    return bodyOf(this[kContext], 'body', extra).json()
  }

  /** @param {undefined} [extra] */
  text(extra) {
    return bodyOf(this[kContext], 'text', extra).text()
  }

  /** @param {undefined} [extra] */
  bytes(extra) {
    return bodyOf(this[kContext], 'bytes', extra).bytes()
  }

  /** @param {undefined} [extra] */
  stream(extra) {
    return bodyOf(this[kContext], 'stream', extra).stream()
  }

  /** @param {import('../../../index').FormOptions} [options] */
  formData(options) {
    this[kContext].exchangeForReading()
    return require('./form').formData(this[kContext], options)
  }

  /** @param {import('../../../index').FormOptions} [options] */
  parts(options) {
    this[kContext].exchangeForReading()
    return require('./form').parts(this[kContext], options)
  }

  toRequest() {
    this[kContext].exchangeForReading()
    // Here, since it loads undici.
    return require('./web-request').toRequest(this[kContext])
  }

  /** Logging a request is safe at any time, and shows nothing of the server. */
  [inspect.custom]() {
    const { method, path } = this[kContext].exchange
    return { method, path, ...Object.fromEntries(Object.entries(this)), locals: this.locals }
  }
}

module.exports = { Request }

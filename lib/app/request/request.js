'use strict'
// `req`. Whatever reads the request goes through `visit.exchangeForReading()`, which holds the
// request-lifetime rule.

const { inspect } = require('node:util')
const { findCookie } = require('../../core/content/cookies')
const { separatorOf } = require('../../core/exchange/fields')
const { clientAddress, clientProtocol } = require('../../core/exchange/proxy-trust')
const { formData, parts } = require('./form')
const { tlsSession } = require('../../core/tls/options')
const { kVisit } = require('../symbols')
const { parseQuery, searchParams, setOwn } = require('./url')

class Request {
  /** @type {Record<string, string> | null} */
  #headers = null
  /** @type {Record<string, unknown> | null} */
  #locals = null

  /** @param {import('../request-context').Visit} visit */
  constructor(visit) {
    /** @type {Record<string, string>} */
    this.params = {}
    this[kVisit] = visit
  }

  get locals() {
    this.#locals ??= {}
    return this.#locals
  }

  set locals(locals) {
    this.#locals = locals
  }

  get signal() {
    return this[kVisit].ending().signal
  }

  get method() {
    return this[kVisit].exchangeForReading().method
  }

  get path() {
    return this[kVisit].exchangeForReading().path
  }

  get ip() {
    const visit = this[kVisit]
    return clientAddress(visit.exchangeForReading(), visit.host.settings.trustProxy)
  }

  get protocol() {
    const visit = this[kVisit]
    return clientProtocol(visit.exchangeForReading(), visit.host.settings.trustProxy)
  }

  get secure() {
    return this.protocol === 'https'
  }

  get tls() {
    return tlsSession(this[kVisit].exchangeForReading())
  }

  get httpVersion() {
    return this[kVisit].exchangeForReading().version
  }

  get headers() {
    const exchange = this[kVisit].exchangeForReading()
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

  /** @param {string} name */
  getHeader(name) {
    return this[kVisit].exchangeForReading().header(name) ?? ''
  }

  getUrl() {
    return this.path
  }

  getMethod() {
    return this.method.toLowerCase()
  }

  getCaseSensitiveMethod() {
    return this.method
  }

  /** @param {string} [name] */
  getQuery(name) {
    const { query } = this[kVisit].exchangeForReading()
    return name === undefined ? query : (searchParams(query).get(name) ?? undefined)
  }

  getQueryParams() {
    return parseQuery(this[kVisit].exchangeForReading().query)
  }

  /** @param {number | string} key a position or a name */
  getParameter(key) {
    const visit = this[kVisit]
    visit.exchangeForReading()
    const name = typeof key === 'number' ? visit.route?.names[key] : key
    return name !== undefined && Object.hasOwn(this.params, name) ? this.params[name] : undefined
  }

  /** @param {(name: string, value: string) => void} visitor */
  forEach(visitor) {
    this[kVisit].exchangeForReading().forEachHeader(visitor)
  }

  /** @param {string} name */
  getCookie(name) {
    const header = this[kVisit].exchangeForReading().header('cookie')
    return header === undefined ? undefined : findCookie(header, name)
  }

  body() {
    return this[kVisit].bodyForReading().json()
  }

  text() {
    return this[kVisit].bodyForReading().text()
  }

  bytes() {
    return this[kVisit].bodyForReading().bytes()
  }

  stream() {
    return this[kVisit].bodyForReading().stream()
  }

  /** @param {import('../../../index').FormOptions} [options] */
  formData(options) {
    this[kVisit].exchangeForReading()
    return formData(this[kVisit], options)
  }

  /** @param {import('../../../index').FormOptions} [options] */
  parts(options) {
    this[kVisit].exchangeForReading()
    return parts(this[kVisit], options)
  }

  /** Logging a request is safe at any time, and shows nothing of the server. */
  [inspect.custom]() {
    const { method, path } = this[kVisit].exchange
    return { method, path, ...Object.fromEntries(Object.entries(this)), locals: this.locals }
  }
}

module.exports = { Request }

'use strict'
// The Response that replaces the global one. It keeps a status, header lines and the body as it was
// given; Node's own class is asked whenever an argument is unusual, so the errors are Node's too.

const { isArrayBuffer } = require('node:util/types')
const { Body, bodyMethod, isUntouched, isWhole } = require('./body')
const { RealHeaders, RealResponse, imitate } = require('../core/web/builtins')
const { codingOf, isFetched, noteBranches, noteFetched } = require('../core/web/fetched')
const { checkedLines, hasType, plainLines, toHeaders } = require('../core/web/head-lines')

const TEXT_TYPE = 'text/plain;charset=UTF-8'
const TEXT_LINE = `content-type:${TEXT_TYPE}\n`
const JSON_TYPE = 'application/json'
const JSON_LINE = `content-type:${JSON_TYPE}\n`
const PLAIN_REASON = /^[\t\x20-\x7e]*$/
/** @type {any} */
const ordinary = new RealResponse()

/** False for a subclass, whose getters may say something else. @type {(value: unknown) => value is LightResponse} */
let isLight
/** @type {(response: LightResponse) => Body | null} */
let bodyOf
/** The text or bytes, if nothing has looked at the body; else as `bodyOf`. @type {(response: LightResponse) => string | Uint8Array | Body | null} */
let contentOf
/** The header lines. Throws if one cannot be sent. @type {(response: LightResponse) => string} */
let linesOf

/** @param {number} status */
const forbidsBody = (status) => status === 204 || status === 205 || status === 304

/**
 * Copied, as the caller may reuse its memory.
 * @param {ArrayBuffer | ArrayBufferView} data
 */
function copyBytes(data) {
  const view = isArrayBuffer(data)
    ? new Uint8Array(data)
    : new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
  return Buffer.from(view)
}

class LightResponse {
  #status = 200
  #statusText = ''
  /** Lines, until someone asks for Headers. @type {string | Headers} */
  #headers = ''
  /** @type {string | Uint8Array | Body | null} */
  #body = null

  /**
   * @param {any} [body]
   * @param {any} [init]
   */
  constructor(body = null, init = undefined) {
    if (init !== undefined) this.#takeInit(init)
    if (body === null) return
    if (forbidsBody(this.#status)) new RealResponse('', { status: this.#status })
    if (typeof body !== 'string') this.#takeBody(body, init)
    else {
      this.#body = body
      this.#defaultType(TEXT_TYPE, TEXT_LINE)
    }
  }

  /**
   * @param {unknown} data
   * @param {any} [init]
   */
  static json(data, init = undefined) {
    const text = JSON.stringify(data)
    // biome-ignore lint/complexity/noArguments: Node's error tells a missing argument from undefined
    if (text === undefined) return Reflect.apply(RealResponse.json, RealResponse, arguments)
    const response = new LightResponse(null, init)
    if (forbidsBody(response.#status)) return RealResponse.json(data, init)
    response.#body = text
    response.#defaultType(JSON_TYPE, JSON_LINE)
    return response
  }

  /** @param {unknown} value */
  static [Symbol.hasInstance](value) {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this method
    return Function.prototype[Symbol.hasInstance].call(this === LightResponse ? RealResponse : this, value)
  }

  get status() {
    return this.#status
  }

  get ok() {
    return this.#status < 300
  }

  get statusText() {
    return this.#statusText
  }

  get headers() {
    if (typeof this.#headers === 'string') this.#headers = toHeaders(this.#headers)
    return this.#headers
  }

  get body() {
    return bodyOf(this)?.stream ?? null
  }

  get bodyUsed() {
    return this.#body instanceof Body && this.#body.isUsed
  }

  text() {
    return bodyOf(this)?.text() ?? ordinary.text()
  }

  json() {
    return bodyOf(this)?.json() ?? ordinary.json()
  }

  clone() {
    const body = this.#body
    if (body instanceof Body && !body.isUsable) throw new TypeError('Response.clone: Body has already been consumed.')
    const copy = new LightResponse()
    copy.#status = this.#status
    copy.#statusText = this.#statusText
    copy.#headers = typeof this.#headers === 'string' ? this.#headers : new RealHeaders(this.#headers)
    if (body instanceof Body) {
      const coding = body.replayable === null ? codingOf(body.stream) : undefined
      copy.#body = body.clone()
      if (coding !== undefined) noteBranches(coding, [body.stream, copy.#body.stream])
    } else copy.#body = body
    return copy
  }

  /** @param {any} init */
  #takeInit(init) {
    if (typeof init !== 'object' || init === null) return this.#takeUnusualInit(init)
    const { status = 200, statusText = '' } = init
    const isPlainStatus = typeof status === 'number' && (status | 0) === status && status >= 200 && status <= 599
    const isPlainReason = statusText === '' || (typeof statusText === 'string' && PLAIN_REASON.test(statusText))
    if (!isPlainStatus || !isPlainReason) return this.#takeUnusualInit(init)
    this.#status = status
    this.#statusText = statusText
    if (isLight(init) && typeof init.#headers === 'string') {
      this.#headers = init.#headers
      return
    }
    const { headers } = init
    if (headers !== undefined) this.#headers = plainLines(headers) ?? new RealResponse(null, { headers }).headers
  }

  /** @param {any} init */
  #takeUnusualInit(init) {
    const real = new RealResponse(null, init)
    this.#status = real.status
    this.#statusText = real.statusText
    this.#headers = real.headers
  }

  /**
   * @param {any} body
   * @param {any} init
   */
  #takeBody(body, init) {
    if (body instanceof Body) this.#body = body
    else if (isArrayBuffer(ArrayBuffer.isView(body) ? body.buffer : body)) this.#body = copyBytes(body)
    else if (body instanceof ReadableStream && isUntouched(body)) {
      this.#body = Body.around(body)
      if (init instanceof RealResponse && isFetched(init) && init.body === body) noteFetched(init)
    } else {
      const real = new RealResponse(body instanceof Blob ? body.slice(0, 0, body.type) : body)
      if (body instanceof Blob) this.#body = new Body({ size: body.size, stream: () => body.stream() })
      else this.#body = body instanceof URLSearchParams ? String(body) : new Body(null, real.body)
      const type = real.headers.get('content-type')
      if (type !== null) this.#defaultType(type, `content-type:${type}\n`)
    }
  }

  /**
   * @param {string} type
   * @param {string} line
   */
  #defaultType(type, line) {
    const headers = this.#headers
    if (typeof headers === 'string') {
      if (!hasType(headers)) this.#headers = headers + line
    } else if (!headers.has('content-type')) headers.append('content-type', type)
  }

  static {
    /** @returns {value is LightResponse} */
    isLight = (value) =>
      typeof value === 'object' &&
      value !== null &&
      #status in value &&
      Object.getPrototypeOf(value) === LightResponse.prototype
    contentOf = (response) => response.#body
    linesOf = (response) =>
      typeof response.#headers === 'string' ? response.#headers : checkedLines(response.#headers)
    bodyOf = (response) => {
      if (isWhole(response.#body)) response.#body = new Body(response.#body)
      return response.#body
    }
  }
}

imitate(LightResponse, RealResponse, (key, { get, value }) => {
  if (get) return { get: () => ordinary[key] }
  return typeof key === 'string' && typeof value === 'function' ? bodyMethod(bodyOf, key) : undefined
})
// `error()` and `redirect()` stay Node's: only it can make headers that refuse to change.
Object.setPrototypeOf(LightResponse, RealResponse)
Object.defineProperty(LightResponse, 'json', { enumerable: true })

module.exports = { LightResponse, isLight, contentOf, linesOf }

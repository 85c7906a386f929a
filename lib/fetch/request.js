'use strict'
// The Request that a handler gets: a stand-in that reads from the exchange, and makes a real twin
// only for the parts of Node that look inside one.

const { Body, bodyMethod } = require('./body')
const { RealRequest, imitate } = require('./builtins')
const { RequestHeaders } = require('./request-headers')

/** @typedef {import('./request-context').Visit} Visit */

/** Node refuses to make a Request with one of these, but a client can send it. */
const FORBIDDEN_METHOD = /^(CONNECT|TRACE|TRACK)$/i
const TWIN_METHODS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text']
/** Has what every incoming request has for `mode`, `cache` and the like. @type {any} */
const ordinary = new RealRequest('http://localhost/')
/** For real Requests that were made from an incoming one. @type {WeakMap<object, Visit>} */
const visits = new WeakMap()

/** @type {(value: unknown) => value is IncomingRequest} */
let isStandIn
/** The visit of an incoming Request, or of a copy of one. @type {(request: object) => Visit | undefined} */
let visitOf
/** @type {(request: IncomingRequest) => Body | null} */
let bodyToRead
/** A real Request that shares the stand-in's body and follows its signal. @type {(request: IncomingRequest) => Request} */
let twinOf

/** A real Request whose body is under `bodyLimit`. */
class Twin extends RealRequest {}
imitate(Twin, RealRequest, (key, { value }) => {
  const methods = {
    [key]() {
      if (key === 'clone') return cloneTwin(/** @type {any} */ (this))
      visits.get(this)?.capBody()
      return value.call(this)
    },
  }
  return TWIN_METHODS.includes(String(key)) ? { value: methods[String(key)] } : undefined
})
Reflect.deleteProperty(Twin.prototype, 'constructor')

/**
 * Node holds the signal of a clone too weakly for it to abort, so the clone only lends its body.
 * @param {Request} twin
 */
function cloneTwin(twin) {
  const copy = new Twin(RealRequest.prototype.clone.call(twin), { signal: twin.signal })
  return adopt(withMethod(copy, twin.method), twin)
}

/**
 * @param {Request} twin
 * @param {string} method
 */
const withMethod = (twin, method) =>
  twin.method === method ? twin : Object.defineProperty(twin, 'method', { value: method })

/**
 * Lets `copy` answer for the same client as `original`.
 * @template {object} T
 * @param {T} copy
 * @param {object} original
 */
function adopt(copy, original) {
  const visit = visitOf(original)
  if (visit === undefined) return copy
  visits.set(copy, visit)
  visit.hold(copy)
  return copy
}

class IncomingRequest {
  #visit
  #url
  /** @type {RequestHeaders | undefined} */
  #headers
  /** @type {Body | null | undefined} */
  #body

  /**
   * @param {Visit} visit
   * @param {string} url
   */
  constructor(visit, url) {
    this.#visit = visit
    this.#url = url
  }

  get method() {
    return this.#visit.exchange.method
  }

  get url() {
    return this.#url
  }

  get headers() {
    this.#headers ??= new RequestHeaders(this.#visit.exchange)
    return /** @type {Headers} */ (/** @type {unknown} */ (this.#headers))
  }

  get signal() {
    return this.#visit.signal
  }

  get body() {
    return this.#content()?.stream ?? null
  }

  get bodyUsed() {
    return this.#body?.isUsed === true
  }

  text() {
    return bodyToRead(this)?.text() ?? ordinary.text()
  }

  json() {
    return bodyToRead(this)?.json() ?? ordinary.json()
  }

  clone() {
    const body = this.#content()
    if (body?.isUsable === false) throw new TypeError('unusable')
    return this.#twin(body?.clone().stream ?? null)
  }

  #content() {
    if (this.#body === undefined) {
      const source = this.#visit.source()
      this.#body = source === null ? null : new Body(source)
    }
    return this.#body
  }

  /** @param {ReadableStream | null} body */
  #twin(body) {
    const { method, headers, signal } = this
    const allowed = FORBIDDEN_METHOD.test(method) ? 'POST' : method
    const twin = new Twin(this.#url, { method: allowed, headers, signal, body, duplex: 'half' })
    return adopt(withMethod(twin, method), this)
  }

  static {
    isStandIn = (value) => typeof value === 'object' && value !== null && #visit in value
    visitOf = (request) => (#visit in request ? /** @type {IncomingRequest} */ (request).#visit : visits.get(request))
    bodyToRead = (request) => {
      const body = request.#content()
      if (body?.isUsable) request.#visit.capBody()
      return body
    }
    twinOf = (request) => {
      const body = request.#content()
      if (body === null || body.isUsable) return request.#twin(body?.stream ?? null)
      const twin = request.#twin(new ReadableStream())
      twin.body?.cancel()
      return twin
    }
  }
}

imitate(IncomingRequest, RealRequest, (key, { get, value }) => {
  if (get) return { get: () => ordinary[key] }
  return typeof key === 'string' && typeof value === 'function' ? bodyMethod(bodyToRead, key) : undefined
})
Reflect.deleteProperty(IncomingRequest.prototype, 'constructor')

// Up to Node 22 a Request keeps its state under symbols, so even a `fetch` that was saved before the
// globals were replaced can be given a stand-in.
for (const key of Object.getOwnPropertySymbols(ordinary)) {
  Object.defineProperty(IncomingRequest.prototype, key, {
    get() {
      return ordinary[key] instanceof AbortSignal ? this.signal : Reflect.get(twinOf(this), key)
    },
  })
}

module.exports = { IncomingRequest, adopt, isStandIn, twinOf, visitOf }

'use strict'
// The Request that a handler gets: a stand-in that reads from the exchange, and makes a real twin
// only for the parts of Node that look inside one.

const { Body, bodyMethod } = require('./body')
const { stateKeysOf } = require('../core/node-internals')
const { RealRequest, imitate } = require('../core/web/builtins')
const { RequestHeaders } = require('./request-headers')

/** @typedef {import('./request-context').RequestContext} RequestContext */

/** Node refuses to make a Request with one of these, but a client can send it. */
const FORBIDDEN_METHOD = /^(CONNECT|TRACE|TRACK)$/i
const TWIN_METHODS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text']
/** Has what every incoming request has for `mode`, `cache` and the like. @type {any} */
const ordinary = new RealRequest('http://localhost/')
/** For real Requests that were made from an incoming one. @type {WeakMap<object, RequestContext>} */
const contexts = new WeakMap()

/** @type {(value: unknown) => value is IncomingRequest} */
let isStandIn
/** The context of an incoming Request, or of a copy of one. @type {(request: object) => RequestContext | undefined} */
let contextOf
/** @type {(request: IncomingRequest, isStreamed?: boolean) => Body | null} */
let bodyToRead
/** A real Request that shares the stand-in's body and follows its signal. @type {(request: IncomingRequest) => Request} */
let twinOf

/** A real Request whose body is under `bodyLimit`. */
class Twin extends RealRequest {}
imitate(Twin, RealRequest, (key, { value }) => {
  const methods = {
    [key]() {
      if (key === 'clone') return cloneTwin(/** @type {any} */ (this))
      contexts.get(this)?.capBody()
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
  const context = contextOf(original)
  if (context === undefined) return copy
  contexts.set(copy, context)
  context.hold(copy)
  return copy
}

class IncomingRequest {
  #context
  #url
  /** @type {RequestHeaders | undefined} */
  #headers
  /** @type {Body | null | undefined} */
  #body

  /**
   * @param {RequestContext} context
   * @param {string} url
   */
  constructor(context, url) {
    this.#context = context
    this.#url = url
  }

  get method() {
    return this.#context.exchange.method
  }

  get url() {
    return this.#url
  }

  get headers() {
    this.#headers ??= new RequestHeaders(this.#context.exchange)
    return /** @type {Headers} */ (/** @type {unknown} */ (this.#headers))
  }

  get signal() {
    return this.#context.signal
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
      const source = this.#context.source()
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
    isStandIn = (value) => typeof value === 'object' && value !== null && #context in value
    contextOf = (request) =>
      #context in request ? /** @type {IncomingRequest} */ (request).#context : contexts.get(request)
    bodyToRead = (request, isStreamed) => {
      const body = request.#content()
      if (body?.isUsable) request.#context.capBody(isStreamed)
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

// With these, even a `fetch` that was saved before the globals were replaced can be given a stand-in.
for (const key of stateKeysOf(ordinary)) {
  Object.defineProperty(IncomingRequest.prototype, key, {
    get() {
      return ordinary[key] instanceof AbortSignal ? this.signal : Reflect.get(twinOf(this), key)
    },
  })
}

module.exports = { IncomingRequest, adopt, isStandIn, twinOf, contextOf }

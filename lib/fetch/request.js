'use strict'
// The Request that a handler gets. It reads from the exchange, since Node's own class is costly to construct,
// and is converted to a real Request only for the parts of Node that read a Request's private fields.

const { Body, bodyMethod } = require('./body')
const { stateKeysOf } = require('../core/node-internals')
const { RealRequest, imitate } = require('../core/web/builtins')
const { RequestHeaders } = require('./request-headers')

/** @typedef {import('./request-context').RequestContext} RequestContext */

/** Node refuses to make a Request with one of these, but a client can send it. */
const FORBIDDEN_METHOD = /^(CONNECT|TRACE|TRACK)$/i
const BODY_METHODS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text']
/** Supplies `mode`, `cache` and the other members that are equal for all incoming requests. @type {any} */
const template = new RealRequest('http://localhost/')
/** For real Requests that were made from an incoming one. @type {WeakMap<object, RequestContext>} */
const contexts = new WeakMap()

/** @type {(value: unknown) => value is IncomingRequest} */
let isIncomingRequest
/** The context of an incoming Request, or of a copy of one. @type {(request: object) => RequestContext | undefined} */
let contextOf
/** @type {(request: IncomingRequest, isStreamed?: boolean) => Body | null} */
let bodyToRead
/** A real Request that shares an IncomingRequest's body and follows its signal. @type {(request: IncomingRequest) => Request} */
let toRealRequest

/** A real Request whose body is under `bodyLimit`. */
class LimitedRequest extends RealRequest {}
imitate(LimitedRequest, RealRequest, (key, { value }) => {
  const methods = {
    [key]() {
      if (key === 'clone') return cloneLimited(/** @type {any} */ (this))
      contexts.get(this)?.capBody()
      return value.call(this)
    },
  }
  return BODY_METHODS.includes(String(key)) ? { value: methods[String(key)] } : undefined
})
Reflect.deleteProperty(LimitedRequest.prototype, 'constructor')

/**
 * Node's `clone()` links signals weakly, so its result may never abort. Only its body is used.
 * @param {Request} real
 */
function cloneLimited(real) {
  const copy = new LimitedRequest(RealRequest.prototype.clone.call(real), { signal: real.signal })
  return shareContext(withMethod(copy, real.method), real)
}

/**
 * @param {Request} real
 * @param {string} method
 */
const withMethod = (real, method) =>
  real.method === method ? real : Object.defineProperty(real, 'method', { value: method })

/**
 * Ties `copy` to the context of `original`, for the client's address, the body's limit and the signal.
 * @template {object} T
 * @param {T} copy
 * @param {object} original
 */
function shareContext(copy, original) {
  const context = contextOf(original)
  if (context === undefined) return copy
  contexts.set(copy, context)
  context.retain(copy)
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
    return bodyToRead(this)?.text() ?? template.text()
  }

  json() {
    return bodyToRead(this)?.json() ?? template.json()
  }

  clone() {
    const body = this.#content()
    if (body?.isUsable === false) throw new TypeError('unusable')
    return this.#toReal(body?.clone().stream ?? null)
  }

  #content() {
    if (this.#body === undefined) {
      const source = this.#context.source()
      this.#body = source === null ? null : new Body(source)
    }
    return this.#body
  }

  /** @param {ReadableStream | null} body */
  #toReal(body) {
    const { method, headers, signal } = this
    const allowed = FORBIDDEN_METHOD.test(method) ? 'POST' : method
    const real = new LimitedRequest(this.#url, { method: allowed, headers, signal, body, duplex: 'half' })
    return shareContext(withMethod(real, method), this)
  }

  static {
    isIncomingRequest = (value) => typeof value === 'object' && value !== null && #context in value
    contextOf = (request) =>
      #context in request ? /** @type {IncomingRequest} */ (request).#context : contexts.get(request)
    bodyToRead = (request, isStreamed) => {
      const body = request.#content()
      if (body?.isUsable) request.#context.capBody(isStreamed)
      return body
    }
    toRealRequest = (request) => {
      const body = request.#content()
      if (body === null || body.isUsable) return request.#toReal(body?.stream ?? null)
      const real = request.#toReal(new ReadableStream())
      real.body?.cancel()
      return real
    }
  }
}

imitate(IncomingRequest, RealRequest, (key, { get, value }) => {
  if (get) return { get: () => template[key] }
  return typeof key === 'string' && typeof value === 'function' ? bodyMethod(bodyToRead, key) : undefined
})
Reflect.deleteProperty(IncomingRequest.prototype, 'constructor')

// With these, even a `fetch` that was saved before the globals were replaced accepts an IncomingRequest.
for (const key of stateKeysOf(template)) {
  Object.defineProperty(IncomingRequest.prototype, key, {
    get() {
      return template[key] instanceof AbortSignal ? this.signal : Reflect.get(toRealRequest(this), key)
    },
  })
}

module.exports = { IncomingRequest, shareContext, isIncomingRequest, toRealRequest, contextOf }

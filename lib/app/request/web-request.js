'use strict'
// `req.toRequest()`. The body is not touched until somebody reads it, so middleware may make a Request for its
// headers alone. As with `req`, what is read whole is held to `bodyLimit`, and a stream only to a route's.

const { forwardedValue } = require('../../core/exchange/proxy-trust')
const { RealRequest } = require('../../core/web/builtins')
const { UrlMaker } = require('../../core/web/request-url')
const { refusal } = require('../http-error')
const { codingOf } = require('./content-coding')

const URLS = { http: new UrlMaker('http'), https: new UrlMaker('https') }
const FORBIDDEN_METHODS = ['CONNECT', 'TRACE', 'TRACK']
/** A clone counts, since what one branch reads is kept for the other. */
const WHOLE_READERS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text']

class BodySource {
  isReadWhole = false
  /** @type {AsyncIterator<Buffer> | null} */
  #pieces = null
  #context

  /** @param {import('../request-context').RequestContext} context */
  constructor(context) {
    this.#context = context
  }

  /** @param {ReadableStreamDefaultController<Uint8Array>} controller */
  async pull(controller) {
    const body = this.#context.body()
    if (this.isReadWhole && this.#pieces === null) {
      controller.enqueue(await body.bytes())
      return controller.close()
    }
    this.#pieces ??= body.stream()[Symbol.asyncIterator]()
    const { done, value } = await this.#pieces.next()
    if (done) controller.close()
    else controller.enqueue(value)
  }

  cancel() {
    if (this.#pieces !== null) this.#context.body().stream().destroy()
  }
}

/** @type {WeakMap<object, BodySource>} */
const sources = new WeakMap()

class IncomingRequest extends RealRequest {}
for (const name of WHOLE_READERS) {
  const read = Reflect.get(RealRequest.prototype, name)
  if (read === undefined) continue
  Reflect.set(
    IncomingRequest.prototype,
    name,
    /** @this {Request} */ function () {
      const source = sources.get(this)
      if (source) source.isReadWhole = true
      return read.call(this)
    },
  )
}

/** @param {import('../request-context').RequestContext} context */
function toRequest(context) {
  const { exchange, req, app } = context
  const { method } = exchange
  if (FORBIDDEN_METHODS.includes(method)) throw refusal(400, 'UNODE_NOT_A_REQUEST', `A Request cannot be a ${method}`)
  const host = forwardedValue(exchange, app.settings.trustProxy, 'x-forwarded-host') ?? exchange.header('host')
  const url = URLS[req.protocol].make(host || 'localhost', exchange.target)
  if (url === null) throw refusal(400, 'UNODE_NOT_A_REQUEST', 'The host and target make no URL')

  const headers = new Headers(Object.entries(req.headers))
  const source = exchange.hasBody && method !== 'GET' && method !== 'HEAD' ? new BodySource(context) : null
  // The body is inflated as it is read.
  if (source && codingOf(exchange) !== undefined) {
    headers.delete('content-encoding')
    headers.delete('content-length')
  }
  const body = source && new ReadableStream(source, { highWaterMark: 0 })
  const request = new IncomingRequest(url, { method, headers, body, duplex: 'half', signal: req.signal })
  if (source) sources.set(request, source)
  // Its signal stops following ours once the Request is collected, so it is held until the reply is over.
  context.observer().listen(() => void request)
  return request
}

module.exports = { toRequest }

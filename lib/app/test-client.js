'use strict'
// `app.request()`: a second, private server with the App's routes, and a client for it.
//
// The server has one thread and no TLS, so handlers must serve nobody else: a request on a connection that this
// client did not open is dropped. Only a request or a read that somebody awaits keeps the process alive.

const { once } = require('node:events')
const http = require('node:http')
const net = require('node:net')
const { inspect } = require('node:util')
const { invalidArgument } = require('../core/errors')
const { checkOptions, oneOf } = require('../core/options')
const { Server } = require('../core/server')
const { RealRequest, RealResponse } = require('../core/web/builtins')
const { isPlainObject } = require('./routing/route-options')

const HOST = '127.0.0.1'
const WITHOUT_BODY = [204, 205, 304]

/** The Request checks their values. It would ignore any other name, such as `payload`. */
const INIT_NAMES = 'method headers body signal duplex cache credentials keepalive mode priority referrer referrerPolicy'
const INIT_RULES = {
  ...Object.fromEntries(INIT_NAMES.split(' ').map((name) => [name, { expects: 'anything', accepts: () => true }])),
  redirect: oneOf('manual'),
}

/**
 * @param {unknown} target
 * @param {import('../../index').TestRequestInit} init
 */
function toRequest(target, init) {
  const input = typeof target === 'string' && target.startsWith('/') ? `http://localhost${target}` : target
  if (!(input instanceof RealRequest) && !URL.canParse(String(input))) {
    throw invalidArgument(`request() needs a path that starts with a slash, a URL or a Request, not ${inspect(target)}`)
  }
  if (!isPlainObject(init)) throw invalidArgument(`request() takes a plain object of options, not ${inspect(init)}`)
  checkOptions(init, INIT_RULES)
  const isJson = (isPlainObject(init.body) && !(Symbol.asyncIterator in Object(init.body))) || Array.isArray(init.body)
  const body = isJson ? new Blob([JSON.stringify(init.body)], { type: 'application/json' }) : init.body
  return new RealRequest(/** @type {any} */ (input), /** @type {RequestInit} */ ({ duplex: 'half', ...init, body }))
}

/**
 * @param {http.IncomingMessage} reply
 * @param {net.Socket} socket
 * @param {Request} request
 */
function toResponse(reply, socket, request) {
  const { statusCode: status = 0, statusMessage: statusText, headersDistinct } = reply
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value]))
  const pieces = reply.on('error', () => {})[Symbol.asyncIterator]()
  const source = {
    /** @param {ReadableStreamDefaultController<Buffer>} controller */
    async pull(controller) {
      socket.ref()
      try {
        const { done, value } = await pieces.next()
        if (done) controller.close()
        else controller.enqueue(value)
      } catch (error) {
        throw request.signal.aborted ? request.signal.reason : error
      } finally {
        socket.unref()
      }
    },
    cancel: () => void socket.destroy(),
  }
  const hasBody = request.method !== 'HEAD' && !WITHOUT_BODY.includes(status)
  if (!hasBody) reply.resume()
  socket.unref()
  return new RealResponse(hasBody ? new ReadableStream(source, { highWaterMark: 0 }) : null, {
    status,
    statusText,
    headers,
  })
}

class TestClient {
  /** The ports of the connections that it has open. @type {Set<number | undefined>} */
  #ownPorts = new Set()
  #server
  #address

  /**
   * @param {import('../core/options').Settings} settings
   * @param {import('../core/server').Front} front
   */
  constructor(settings, { onRequest, routes, routeOf }) {
    const plain = { threads: 1, ioThreads: 1, reusePort: false, tls: undefined, http2: false, http3: false }
    this.#server = new Server(
      { ...settings, ...plain, monitor: undefined, broker: undefined, proxyProtocol: false },
      {
        isPrivate: true,
        routes,
        routeOf,
        onRequest: (exchange) => (this.#ownPorts.has(exchange.peer?.port) ? onRequest(exchange) : exchange.abort()),
      },
    )
    this.#server.setKeepsAlive(false)
    this.#address = this.#server.listen({ port: 0, host: HOST })
  }

  /**
   * @param {unknown} target
   * @param {import('../../index').TestRequestInit} init
   */
  async request(target, init) {
    const request = toRequest(target, init)
    const { method, signal } = request
    const { host, pathname, search } = new URL(request.url)
    const isStreamed = Symbol.asyncIterator in Object(init.body)
    const whole = request.body && !isStreamed ? Buffer.from(await request.arrayBuffer()) : undefined
    const length = whole ? { 'content-length': whole.length } : {}
    const framing = isStreamed && !request.headers.has('content-length') ? { 'transfer-encoding': 'chunked' } : length
    const headers = { host, ...framing, ...Object.fromEntries(request.headers) }

    const socket = await this.#connect()
    try {
      signal.throwIfAborted()
      const sent = http.request({ method, path: pathname + search, headers, signal, createConnection: () => socket })
      // A server that has answered may close before the body is all written.
      sent.on('error', () => {})
      if (isStreamed) require('node:stream').pipeline(/** @type {any} */ (request.body), sent, () => {})
      else sent.end(whole)
      const [reply] = await once(sent, 'response')
      return toResponse(reply, socket, request)
    } catch (error) {
      socket.destroy()
      throw signal.aborted ? signal.reason : error
    }
  }

  async #connect() {
    const socket = net.connect({ port: (await this.#address).port, host: HOST, noDelay: true })
    await once(socket, 'connect')
    const { localPort } = socket
    this.#ownPorts.add(localPort)
    return socket.once('close', () => this.#ownPorts.delete(localPort))
  }

  /** @param {unknown} what */
  purge(what) {
    this.#server.purge(what)
  }

  /** @param {number} timeout */
  close(timeout) {
    return this.#server.close(timeout)
  }
}

module.exports = { TestClient }

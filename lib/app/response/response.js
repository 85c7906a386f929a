'use strict'
// `res`. It stays valid for as long as anyone holds it; once it is done, writing does nothing.

const { AsyncResource } = require('node:async_hooks')
const { inspect } = require('node:util')
const { toArrayBuffer } = require('../../core/bytes')
const { codedError, invalidArgument } = require('../../core/errors')
const { UwsResponse, checkListener } = require('../../core/websocket/uws')
const { cookieLine, warnOfUnknown } = require('./cookies')
const { EventStream } = require('./event-stream')
const { JSON_TYPE, isBytes, isStream, tagOf, toJson, toPiece, typeOf } = require('./payload')
const { pipe } = require('./pipe')
const { sendFile } = require('../files/send-file')
const { kContext } = require('../symbols')
const { encodeUrl } = require('../request/url')
const { acceptUpgrade, isUpgrading } = require('../websocket')

/**
 * Has a listener run in its caller's async context. `AsyncResource.bind` costs several times as much.
 * @param {(aborted: boolean) => unknown} listener
 * @returns {(aborted: boolean) => unknown}
 */
function inThisContext(listener) {
  const scope = new AsyncResource('UnodeListener')
  return (aborted) => scope.runInAsyncScope(listener, undefined, aborted)
}

/**
 * Other frameworks take a status or an encoding here, which must not be lost without a word.
 * @param {import('../request-context').RequestContext} context
 * @param {string} method
 */
function warnOfSecond(context, method) {
  const fault = `res.${method}() ignores its second argument. For a status, write res.status(code).${method}(value)`
  context.app.log.warnOfIgnored(context, fault)
}

class Response extends UwsResponse {
  /** @param {import('../request-context').RequestContext} context */
  constructor(context) {
    super()
    this[kContext] = context
  }

  get done() {
    return this[kContext].exchange.ended
  }

  get headersSent() {
    return this[kContext].exchange.started
  }

  get statusCode() {
    return this[kContext].head.status
  }

  set statusCode(status) {
    this.status(status)
  }

  /** @param {number} status */
  status(status) {
    if (this.#openHead() !== null) this[kContext].setStatus(status)
    return this
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  header(name, value) {
    this.#openHead()?.add(name, value, true)
    return this
  }

  /** @param {string} name */
  getHeader(name) {
    return this[kContext].head.get(name.toLowerCase())
  }

  /** @param {string} name */
  removeHeader(name) {
    this.#openHead()?.remove(name.toLowerCase())
    return this
  }

  /**
   * @param {string} name
   * @param {string} value
   * @param {import('../../../index').SetCookieOptions} [options]
   */
  setCookie(name, value, options) {
    warnOfUnknown(options, this[kContext].app.log)
    return this.header('set-cookie', cookieLine(name, value, options))
  }

  /**
   * @param {string} name
   * @param {import('../../../index').SetCookieOptions} [options]
   */
  clearCookie(name, options) {
    return this.setCookie(name, '', { ...options, maxAge: 0, expires: new Date(0) })
  }

  /**
   * @param {unknown} [body]
   * @param {undefined} [extra]
   */
  send(body, extra = undefined) {
    if (extra !== undefined) warnOfSecond(this[kContext], 'send')
    if (typeof body === 'string' || body === undefined || isBytes(body)) return this.end(body)
    const tag = tagOf(body)
    if (isStream(body)) this.stream(body)
    else if (tag === 'Response' || tag === 'Blob' || tag === 'File') {
      // Here, since it loads undici.
      const { sendBlob, sendResponse } = require('./web-response')
      if (tag === 'Response') sendResponse(this[kContext], /** @type {globalThis.Response} */ (body))
      else sendBlob(this[kContext], /** @type {Blob} */ (body))
    } else this.json(body)
    return this
  }

  /**
   * @param {unknown} value
   * @param {undefined} [extra]
   */
  json(value, extra = undefined) {
    if (extra !== undefined) warnOfSecond(this[kContext], 'json')
    return this.done ? this : this.#finish(toJson(value), JSON_TYPE)
  }

  /**
   * @param {string} url
   * @param {number} [status]
   */
  redirect(url, status = 302) {
    // A line break is left in, so that it is refused as in any header.
    const location = /[\r\n]/.test(url) ? url : encodeUrl(String(url))
    return this.header('location', location).status(status).end()
  }

  /** @param {unknown} data */
  write(data) {
    const context = this[kContext]
    const { exchange, head } = context
    if (exchange.ended) return false
    const piece = toPiece(data)
    if (!exchange.started) {
      context.observer().isWriting = true
      exchange.begin(head.status, head.serialize(typeOf(piece)))
    }
    return exchange.write(piece)
  }

  drained() {
    return this[kContext].observer().drained()
  }

  /**
   * @param {unknown} [data]
   * @param {undefined} [extra]
   */
  end(data, extra = undefined) {
    // uWebSockets.js's `false` asks for nothing.
    if (extra) warnOfSecond(this[kContext], 'end')
    if (this.done) return this
    if (data === undefined || data === null) return this.#finish('', '')
    const piece = toPiece(data)
    return this.#finish(piece, typeOf(piece))
  }

  /** @param {AsyncIterable<unknown>} source */
  stream(source) {
    if (!isStream(source)) throw invalidArgument('res.stream() needs a readable stream or an async iterable')
    return pipe(this[kContext], source)
  }

  /** @param {import('../../../index').EventStreamOptions} [options] */
  sse(options) {
    return new EventStream(this[kContext], options)
  }

  /**
   * @param {string | URL} path
   * @param {import('../../../index').SendFileOptions} [options]
   */
  sendFile(path, options) {
    if (this.#openHead() !== null) sendFile(this[kContext], path, options)
    return this
  }

  /** @param {() => unknown} listener */
  onAborted(listener) {
    checkListener(listener)
    this[kContext].expectLateReply()
    const observer = this[kContext].observer()
    observer.listen(inThisContext(() => observer.reason !== null && listener()))
    return this
  }

  /** @param {(aborted: boolean) => unknown} listener */
  onFinish(listener) {
    checkListener(listener)
    this[kContext].onFinish(inThisContext(listener))
    return this
  }

  // The names of uWebSockets.js.

  /** @param {string} line as in `404 Not Found` */
  writeStatus(line) {
    const [, status, reason] = /^(\d{3})(?: (.*))?$/s.exec(line) ?? []
    if (status === '101' && isUpgrading(this[kContext])) return this
    if (this.#openHead() !== null) this[kContext].setStatus(Number(status), reason)
    return this
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  writeHeader(name, value) {
    this.#openHead()?.add(name, value, false)
    return this
  }

  /**
   * @param {unknown} [userData]
   * @param {unknown} [_key]
   * @param {unknown} [protocols]
   * @param {unknown} [extensions]
   */
  upgrade(userData, _key, protocols, extensions) {
    acceptUpgrade(this[kContext], { userData, protocols, extensions })
  }

  /** @param {(piece: ArrayBuffer, isLast: boolean) => unknown} listener */
  onData(listener) {
    checkListener(listener)
    const context = this[kContext]
    context.expectLateReply()
    const source = context.body().stream()
    const relay = async () => {
      // With a known length the last piece is marked, as handlers that expect a single one need.
      const { exchange } = context
      let left = exchange.header('content-encoding') ? Number.NaN : Number(exchange.header('content-length'))
      for await (const piece of source) {
        left -= piece.length
        const result = listener(toArrayBuffer(piece), left === 0)
        if (result instanceof Promise) result.catch((error) => context.fail(error))
        if (left === 0) return
      }
      await listener(new ArrayBuffer(0), true)
    }
    relay().catch((error) => context.fail(error))
    return this
  }

  [inspect.custom]() {
    return { statusCode: this.statusCode, done: this.done, ...Object.fromEntries(Object.entries(this)) }
  }

  /** `null` once the reply is done. */
  #openHead() {
    const { exchange, head } = this[kContext]
    if (exchange.ended) return null
    if (exchange.started) throw codedError('UNODE_HEADERS_SENT', 'The status and headers have already been sent')
    return head
  }

  /**
   * @param {string | Uint8Array} piece
   * @param {string} typeLine
   */
  #finish(piece, typeLine) {
    const { exchange, head } = this[kContext]
    if (exchange.started) {
      this[kContext].observer().isWriting = false
      if (piece.length > 0) exchange.write(piece)
      exchange.end()
    } else exchange.reply(head.status, head.serialize(typeLine), piece)
    return this
  }
}

module.exports = { Response }

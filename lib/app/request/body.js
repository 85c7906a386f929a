'use strict'
// A request's body, read once and then shared by every handler that asks.

const { isUtf8 } = require('node:buffer')
const { Readable } = require('node:stream')
const { setTimeout } = require('node:timers')
const { BodyReader } = require('../../core/content/body-reader')
const { bodyStream } = require('../../core/content/body-stream')
const { collect } = require('../../core/content/byte-queue')
const { codedError, messageOf } = require('../../core/errors')
const { declaredCharset, decodeText, isUtf8Type } = require('./charset')
const { codingOf, inflate } = require('./content-coding')
const { refusal } = require('../http-error')

/** How long after the reply a stream may wait for its first reader. It holds the connection meanwhile. */
const UNREAD_GRACE = 1000

/** How JSON in UTF-16 starts when it is read as UTF-8, or in the wrong byte order. It only words a refusal. */
const LIKE_UTF16 = /^(.?\0|[\u7b00\u5b00\u2200])/s
const UTF16_ADVICE = 'it looks like UTF-16, which needs a byte order mark, or charset=utf-16le or charset=utf-16be'

const ignore = () => {}

/**
 * A handler may start a read and await it later, or never. A failure in between is no
 * unhandled rejection.
 * @template T
 * @param {Promise<T>} promise
 */
function awaitedLater(promise) {
  promise.catch(ignore)
  return promise
}

/** @param {number} limit */
const tooLarge = (limit) => refusal(413, 'UNODE_BODY_TOO_LARGE', `The body is larger than the limit of ${limit} bytes`)

/** @param {string} text */
function parseJson(text) {
  try {
    return JSON.parse(text)
  } catch (error) {
    if (text.trim() === '') return undefined
    const cause = LIKE_UTF16.test(text) ? UTF16_ADVICE : messageOf(error)
    throw refusal(400, 'UNODE_INVALID_JSON', `The body is not valid JSON: ${cause}`)
  }
}

class Body {
  #context
  #exchange
  #limit
  /** @type {Promise<Buffer> | null} */
  #bytes = null
  /** @type {Promise<unknown> | null} */
  #json = null
  /** @type {Readable | null} */
  #stream = null

  /** @param {import('../request-context').RequestContext} context */
  constructor(context) {
    this.#context = context
    this.#exchange = context.exchange
    this.#limit = context.bodyLimit
  }

  bytes() {
    this.#bytes ??= awaitedLater(this.#collect())
    return this.#bytes
  }

  text() {
    const charset = declaredCharset(this.#exchange.header('content-type'))
    return awaitedLater(this.bytes().then((bytes) => decodeText(bytes, charset, 'The body')))
  }

  json() {
    if (this.#json === null) {
      const value = this.jsonIfHere()
      this.#json = value === undefined ? awaitedLater(this.text().then(parseJson)) : Promise.resolve(value)
    }
    return this.#json
  }

  stream() {
    if (this.#bytes !== null) return toStream(replay(this.#bytes))
    if (this.#stream === null) {
      const limit = this.#context.route?.options.bodyLimit
      this.#stream = limit === undefined ? this.#open() : this.#openCapped(limit)
      if (this.#exchange.isBodyArriving) this.#discardIfNeverRead(this.#stream)
    }
    return this.#stream
  }

  /** @param {Readable} stream */
  #discardIfNeverRead(stream) {
    const exchange = this.#exchange
    const isUnread = () => exchange.isBodyArriving && stream.readableFlowing === null && !stream.readableDidRead
    this.#context.onFinish(() => {
      if (isUnread()) setTimeout(() => isUnread() && exchange.discardBody(), UNREAD_GRACE).unref()
    })
  }

  /**
   * The common case, without a promise: small, plain, valid and already here. `undefined` means: ask `json()`.
   * @returns {unknown}
   */
  jsonIfHere() {
    const exchange = this.#exchange
    const body = exchange.inlineBody
    if (body === null || body.length > this.#limit || this.#stream !== null || this.#json !== null) return undefined
    if (exchange.header('content-encoding') !== undefined || !isUtf8Type(exchange.header('content-type')))
      return undefined
    try {
      if (typeof body === 'string') return JSON.parse(body)
      return isUtf8(body) ? JSON.parse(body.toString()) : undefined
    } catch {
      return undefined
    }
  }

  #open() {
    const coding = codingOf(this.#exchange)
    const source = bodyStream(this.#exchange)
    if (coding === undefined) return source
    return toStream(inflate(source, coding)).on('close', () => source.destroy())
  }

  /** @param {number} limit a route's own, which is meant for whoever reads its body, and however */
  #openCapped(limit) {
    if (Number(this.#exchange.header('content-length')) > limit)
      return toStream(replay(awaitedLater(Promise.reject(tooLarge(limit)))))
    const source = this.#open()
    return toStream(capped(source, limit)).on('close', () => source.destroy())
  }

  /** @returns {Promise<Buffer>} */
  async #collect() {
    const exchange = this.#exchange
    const limit = this.#limit
    if (this.#stream !== null) throw codedError('UNODE_BODY_USED', 'The body is already being read as a stream')
    if (Number(exchange.header('content-length')) > limit) throw tooLarge(limit)
    if (codingOf(exchange) !== undefined) return collect(this.#open(), limit, tooLarge)
    const reader = new BodyReader(exchange, tooLarge)
    reader.cap(limit)
    return reader.collect()
  }
}

/** @param {Promise<Buffer>} bytes */
async function* replay(bytes) {
  yield await bytes
}

/**
 * @param {AsyncIterable<Buffer>} pieces
 * @param {number} limit
 */
async function* capped(pieces, limit) {
  let size = 0
  for await (const piece of pieces) {
    size += piece.length
    if (size > limit) throw tooLarge(limit)
    yield piece
  }
}

/** @param {AsyncIterable<Buffer>} pieces */
const toStream = (pieces) => Readable.from(pieces, { objectMode: false }).on('error', ignore)

module.exports = { Body, awaitedLater }

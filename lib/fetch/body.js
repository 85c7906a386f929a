/// <reference lib="es2024.string" />
'use strict'
// The body of our lightweight Request and Response, which stand in for Node's.
// It stays the text or bytes that it was made from until someone asks for a
// stream, and even that stream remembers them, so `new Response(other.body, other)` is still sent whole.

const { isDisturbed } = /** @type {{ isDisturbed(stream: unknown): boolean }} */ (
  /** @type {unknown} */ (require('node:stream'))
)
const { RealResponse } = require('../core/web/builtins')

/**
 * A body that is not in memory, such as a file or an upload that is still arriving.
 * @typedef {object} LazySource
 * @property {() => ReadableStream} stream
 * @property {number} [size]
 * @property {boolean} [isReadOnce]
 * @property {() => Promise<Uint8Array>} [collect] quicker than reading the stream
 * @property {(exchange: import('../core/exchange/exchange').Exchange, status: number, head: string) => void} [send]
 *   has the engine reply with them
 *
 * @typedef {string | Uint8Array | LazySource} Source
 * @typedef {{ headers: Headers }} Owner
 */

/** @type {WeakMap<ReadableStream, Source>} */
const sources = new WeakMap()
const decoder = new TextDecoder()
const encoder = new TextEncoder()

/**
 * @param {unknown} source
 * @returns {source is string | Uint8Array}
 */
const isWhole = (source) => typeof source === 'string' || source instanceof Uint8Array

/** @param {ReadableStream} stream */
const isUntouched = (stream) => !stream.locked && !isDisturbed(stream)

const unusable = () => new TypeError('Body is unusable: Body has already been read')

/** @param {ReadableByteStreamController} controller */
function closeBytes(controller) {
  controller.close()
  controller.byobRequest?.respond(0)
}

/** @param {string | Uint8Array} whole */
function streamOf(whole) {
  return new ReadableStream({
    type: 'bytes',
    pull(controller) {
      // A byte stream detaches the buffer that it is given, so it gets a copy.
      if (whole.length > 0)
        controller.enqueue(typeof whole === 'string' ? encoder.encode(whole) : new Uint8Array(whole))
      closeBytes(controller)
    },
  })
}

/** A stream as reading leaves it: locked and disturbed. */
function consumedStream() {
  const stream = streamOf('')
  stream.getReader().read()
  return stream
}

/** @param {string | Uint8Array} whole */
function decode(whole) {
  if (typeof whole !== 'string') return decoder.decode(whole)
  return (whole.charCodeAt(0) === 0xfeff ? whole.slice(1) : whole).toWellFormed()
}

class Body {
  /** Null when there is only a stream. */
  #source
  #stream
  #isConsumed = false

  /**
   * @param {Source | null} source
   * @param {ReadableStream | null} [stream]
   */
  constructor(source, stream = null) {
    this.#source = source
    this.#stream = stream
  }

  /** @param {ReadableStream} stream */
  static around(stream) {
    return new Body(sources.get(stream) ?? null, stream)
  }

  get isUsed() {
    return this.#stream === null ? this.#isConsumed : isDisturbed(this.#stream)
  }

  get isUsable() {
    return this.#stream === null ? !this.#isConsumed : isUntouched(this.#stream)
  }

  /** What a usable body was made from, if that can be had without reading the stream. */
  get replayable() {
    const source = this.#source
    return source === null || isWhole(source) || !source.isReadOnce ? source : null
  }

  get stream() {
    if (this.#stream !== null) return this.#stream
    const source = /** @type {Source} */ (this.#source)
    if (this.#isConsumed) this.#stream = consumedStream()
    else this.#stream = isWhole(source) ? streamOf(source) : source.stream()
    sources.set(this.#stream, source)
    return this.#stream
  }

  /** Call it only while the body is usable. */
  clone() {
    const source = this.replayable
    if (source !== null) return new Body(source)
    const [kept, given] = this.stream.tee()
    this.#source = null
    this.#stream = kept
    return new Body(null, given)
  }

  /** @returns {Promise<string>} */
  text() {
    const whole = this.#takeWhole()
    if (whole === null) return this.read('text', null)
    return whole instanceof Promise ? whole.then(decode) : Promise.resolve(decode(whole))
  }

  async json() {
    const whole = this.#takeWhole()
    if (whole === null) return this.read('json', null)
    return JSON.parse(decode(whole instanceof Promise ? await whole : whole))
  }

  async bytes() {
    const taken = this.#takeWhole()
    if (taken === null) return new Uint8Array(await this.read('arrayBuffer', null))
    const whole = await taken
    return typeof whole === 'string' ? encoder.encode(whole) : new Uint8Array(whole)
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer
  }

  /**
   * Leaves the reading to Node.
   * @param {string} method
   * @param {Owner | null} owner whose content type matters
   * @returns {Promise<any>}
   */
  async read(method, owner) {
    return this.toRealResponse(owner)[method]()
  }

  /**
   * A real Response that shares the stream.
   * @param {Owner | null} owner
   * @returns {any}
   */
  toRealResponse(owner) {
    if (!this.isUsable) throw unusable()
    return withTypeOf(owner, this.stream)
  }

  /** Consumes the body without a stream. Null if it must be read through its stream. */
  #takeWhole() {
    const source = /** @type {Source} */ (this.#source)
    if (this.#stream !== null || this.#isConsumed) return null
    const whole = isWhole(source) ? source : (source.collect?.() ?? null)
    this.#isConsumed = whole !== null
    return whole
  }
}

/**
 * @param {Owner | null} owner
 * @param {ReadableStream | null} stream
 * @returns {any}
 */
function withTypeOf(owner, stream) {
  const type = owner?.headers.get('content-type') ?? null
  return new RealResponse(stream, type === null ? undefined : { headers: { 'content-type': type } })
}

/**
 * The body members that a stand-in leaves to Node, for `imitate`.
 * @param {(owner: any, isStreamed: boolean) => Body | null} bodyOf
 * @param {string} method
 */
function bodyMethod(bodyOf, method) {
  const isSynchronous = method.endsWith('Stream')
  const named = {
    /** @this {Owner} */
    [method]() {
      const body = bodyOf(this, isSynchronous)
      if (body === null) return withTypeOf(this, null)[method]()
      if (method === 'arrayBuffer' || method === 'bytes') return body[method]()
      return isSynchronous ? body.toRealResponse(this)[method]() : body.read(method, this)
    },
  }
  return { value: named[method] }
}

/** @typedef {import('node:stream/web').ReadableByteStreamController} ReadableByteStreamController */

module.exports = { Body, bodyMethod, closeBytes, isUntouched, isWhole }

'use strict'
// A multipart body, one part at a time, each as a stream.

const { Readable } = require('node:stream')
const { finished } = require('node:stream/promises')
const { findField } = require('../../core/exchange/fields')
const { MultipartReader } = require('../../core/content/multipart')
const { fromLatin1 } = require('../../core/exchange/text')
const { declaredCharset, decodeAs, decodeText } = require('./charset')
const { parseHeaderParams } = require('./header-params')
const { refusal } = require('../http-error')
const { unescapeBytes } = require('./url')

/** The parser holds to this only while it waits for more, and so not for headers that come in one piece. */
const MAX_HEADERS_SIZE = 16 * 1024

/** @typedef {{ maxParts: number, maxPartSize: number, bodyLimit: number }} PartLimits */

/** @param {string} problem */
const invalidForm = (problem) =>
  refusal(400, 'UNODE_INVALID_FORM', `The body is not a valid multipart form: ${problem}`)

/** @param {number} limit */
const tooManyParts = (limit) => refusal(413, 'UNODE_TOO_MANY_PARTS', `The form has more than ${limit} parts`)

/**
 * @param {string} name
 * @param {number} limit
 */
const partTooLarge = (name, limit) =>
  refusal(413, 'UNODE_BODY_TOO_LARGE', `The part ${JSON.stringify(name)} is larger than the limit of ${limit} bytes`)

/**
 * @param {Map<string, string>} params
 * @param {string} key
 */
function dispositionText(params, key) {
  const [, charset, escaped] = /^(utf-8|iso-8859-1)'[^']*'(.*)$/i.exec(params.get(`${key}*`) ?? '') ?? []
  if (escaped !== undefined) {
    const bytes = unescapeBytes(escaped)
    return charset.toLowerCase() === 'utf-8' ? fromLatin1(bytes) : bytes
  }
  const plain = params.get(key)
  // The three escapes that browsers make.
  return plain && fromLatin1(plain).replace(/%(22|0D|0A)/g, unescapeBytes)
}

/**
 * Without folders, so that it cannot lead a careless `path.join` astray.
 * @param {string} filename
 */
const baseName = (filename) => (filename.split(/[/\\]/).at(-1) ?? '').replace(/^\.\.?$/, '')

class Part {
  #reader
  #limits
  #contentType
  #size = 0
  #isWhole = false
  /** @type {Promise<unknown>} */
  #reading = Promise.resolve()
  /** @type {Promise<Buffer> | null} */
  #bytes = null

  /**
   * @param {MultipartReader} reader
   * @param {string} headers
   * @param {PartLimits} limits
   */
  constructor(reader, headers, limits) {
    const { params } = parseHeaderParams(findField(headers, '\ncontent-disposition:', 0))
    const name = dispositionText(params, 'name')
    if (name === undefined) throw invalidForm('a part has no name')
    const filename = dispositionText(params, 'filename')
    this.#reader = reader
    this.#limits = limits
    this.#contentType = findField(headers, '\ncontent-type:', 0)
    this.name = name
    this.filename = filename && baseName(filename)
    this.type = this.#contentType ?? (filename === undefined ? 'text/plain' : 'application/octet-stream')
    /** @type {Readable} */
    this.stream = new Readable({
      read: () => {
        this.#reading = this.#nextPiece()
        this.#reading.then(
          (piece) => this.stream.push(piece),
          (error) => this.stream.destroy(error),
        )
      },
    }).on('error', () => {})
  }

  bytes() {
    this.#bytes ??= this.#collect()
    return this.#bytes
  }

  async text() {
    const bytes = await this.bytes()
    const type = this.#contentType
    return this.filename === undefined ? decodeAs(bytes, declaredCharset(type)) : decodeText(bytes, type)
  }

  /**
   * Waits for whoever is reading the part, and skips what nobody reads.
   * @param {Part} part
   */
  static async pass(part) {
    const { stream } = part
    if (stream.listenerCount('data') + stream.listenerCount('readable') > 0) await finished(stream).catch(() => {})
    else stream.destroy()
    await part.#reading
    while (!part.#isWhole) await part.#nextPiece()
  }

  async #nextPiece() {
    const piece = await this.#reader.nextPiece()
    this.#isWhole = piece === null
    this.#size += piece?.length ?? 0
    if (this.#size > this.#limits.maxPartSize) throw partTooLarge(this.name, this.#limits.maxPartSize)
    return piece
  }

  async #collect() {
    const pieces = []
    for await (const piece of this.stream) {
      if (this.#size > this.#limits.bodyLimit) throw partTooLarge(this.name, this.#limits.bodyLimit)
      pieces.push(piece)
    }
    return Buffer.concat(pieces)
  }
}

/**
 * @param {Readable} source
 * @param {string | undefined} boundary
 * @param {PartLimits} limits
 * @returns {AsyncGenerator<Part>}
 */
async function* readParts(source, boundary, limits) {
  try {
    if (!boundary || boundary.length > 200) throw invalidForm('its Content-Type names no usable boundary')
    const reader = new MultipartReader(boundary, source, invalidForm)
    for (let count = 1; ; count++) {
      const headers = await reader.nextPart()
      if (headers === null) return
      if (headers.length > MAX_HEADERS_SIZE) throw invalidForm(`a part's headers take over ${MAX_HEADERS_SIZE} bytes`)
      if (count > limits.maxParts) throw tooManyParts(limits.maxParts)
      const part = new Part(reader, headers, limits)
      yield part
      await Part.pass(part)
    }
  } finally {
    source.destroy()
  }
}

module.exports = { readParts, tooManyParts, partTooLarge }

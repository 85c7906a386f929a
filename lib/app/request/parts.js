'use strict'
// A multipart body, one part at a time, each as a stream. The next part begins only when this one is read or skipped.

const { Readable } = require('node:stream')
const { finished } = require('node:stream/promises')
const { collect } = require('../../core/content/byte-queue')
const { MultipartReader } = require('../../core/content/multipart')
const { refusal } = require('../http-error')
const { declaredCharset, decodeText, formCharset } = require('./charset')
const { invalidForm, parsePartHead } = require('./part-head')

/** @typedef {{ maxParts: number, maxPartSize: number, bodyLimit: number }} PartLimits */

/** @param {number} limit */
const tooManyParts = (limit) => refusal(413, 'UNODE_TOO_MANY_PARTS', `The form has more than ${limit} parts`)

/**
 * @param {string} name
 * @param {number} limit
 */
const partTooLarge = (name, limit) =>
  refusal(413, 'UNODE_BODY_TOO_LARGE', `The part ${JSON.stringify(name)} is larger than the limit of ${limit} bytes`)

class Part {
  #reader
  #limits
  #charset
  #size = 0
  #isWhole = false
  /** @type {Promise<unknown>} */
  #reading = Promise.resolve()
  /** @type {Promise<Buffer> | null} */
  #bytes = null

  /**
   * @param {MultipartReader} reader
   * @param {string} headers
   * @param {string} formCharset
   * @param {PartLimits} limits
   */
  constructor(reader, headers, formCharset, limits) {
    const { name, filename, type } = parsePartHead(headers, formCharset)
    this.#reader = reader
    this.#limits = limits
    // The form's charset is that of what was typed into it. A file is sent as it was found.
    this.#charset = declaredCharset(type) ?? (filename === undefined ? formCharset : undefined)
    this.name = name
    this.filename = filename
    this.type = type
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
    this.#bytes ??= collect(this.stream, this.#limits.bodyLimit, (limit) => partTooLarge(this.name, limit))
    return this.#bytes
  }

  async text() {
    return decodeText(await this.bytes(), this.#charset, `The part ${JSON.stringify(this.name)}`)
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
}

/**
 * @param {Readable} source
 * @param {{ boundary?: string, charset?: string }} type the parameters of its Content-Type
 * @param {PartLimits} limits
 * @returns {AsyncGenerator<Part>}
 */
async function* readParts(source, { boundary, charset: declared }, limits) {
  try {
    if (!boundary || boundary.length > 200) throw invalidForm('its Content-Type names no usable boundary')
    const charset = formCharset(Buffer.alloc(0), declared)
    const reader = new MultipartReader(boundary, source, invalidForm)
    for (let count = 1; ; count++) {
      const headers = await reader.nextPart()
      if (headers === null) return
      if (count > limits.maxParts) throw tooManyParts(limits.maxParts)
      const part = new Part(reader, headers, charset, limits)
      yield part
      await Part.pass(part)
    }
  } finally {
    source.destroy()
  }
}

module.exports = { readParts, tooManyParts, partTooLarge }

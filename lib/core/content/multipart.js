'use strict'
// The engine's multipart parser, pulled from a stream.

const native = require('../../native')
const { messageOf } = require('../errors')

class MultipartReader {
  #parser
  #pieces
  #invalid

  /**
   * @param {string} boundary
   * @param {AsyncIterable<Buffer>} source
   * @param {(problem: string) => Error} invalid makes the error for a malformed body
   */
  constructor(boundary, source, invalid) {
    this.#parser = new native.MultipartParser(boundary)
    this.#pieces = source[Symbol.asyncIterator]()
    this.#invalid = invalid
  }

  /** The next part's headers, for `findField`, or `null` after the last. Follows the end of the part before. */
  async nextPart() {
    const event = await this.#next()
    return typeof event === 'string' ? event : null
  }

  /** The next piece of the current part, or `null` at its end. */
  async nextPiece() {
    for (;;) {
      const event = await this.#next()
      if (typeof event !== 'object') return null
      if (event.length > 0) return event
    }
  }

  async #next() {
    for (;;) {
      try {
        const event = this.#parser.next()
        if (event !== null) return event
      } catch (error) {
        throw this.#invalid(messageOf(error))
      }
      const { done, value } = await this.#pieces.next()
      if (done) this.#parser.end()
      else this.#parser.feed(value)
    }
  }
}

module.exports = { MultipartReader }

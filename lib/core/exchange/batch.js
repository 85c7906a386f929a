'use strict'
// The memory into which a thread takes its records, whose format `src/engine/channel/record.rs` describes.

/** It has each of the shapes that reading needs. */
class Batch {
  /** @param {number} size */
  constructor(size) {
    const memory = new ArrayBuffer(size)
    this.bytes = /** @type {Buffer & { latin1Slice(start: number, end: number): string }} */ (Buffer.from(memory))
    this.words = new Int32Array(memory)
    this.numbers = new Float64Array(memory)
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  copy(start, length) {
    const copy = Buffer.allocUnsafe(length)
    this.bytes.copy(copy, 0, start, start + length)
    return copy
  }

  /**
   * It is valid until the next batch is taken.
   * @param {number} start
   * @param {number} length
   */
  view(start, length) {
    return /** @type {Buffer<ArrayBuffer>} */ (this.bytes.subarray(start, start + length))
  }
}

module.exports = { Batch }

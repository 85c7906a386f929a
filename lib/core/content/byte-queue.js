'use strict'
// Pieces of a body that wait in memory. They cost memory in proportion to their bytes, however small they are.

/** A Buffer costs about 100 bytes of heap, and may keep a whole slab of Node's pool alive. */
const SMALL_PIECE = 4096
/** So many pieces are kept as they came, which spares an ordinary body the copying. */
const UNCOPIED_PIECES = 16
const BLOCK_SIZE = 4 * SMALL_PIECE
const NO_BLOCK = Buffer.alloc(0)

class ByteQueue {
  /** In bytes. */
  size = 0
  /** @type {Buffer[]} */
  #pieces = []
  /** Small pieces are copied here. The bytes from `#start` to `#end` come after all of `#pieces`. */
  #block = NO_BLOCK
  #start = 0
  #end = 0

  /** @param {Buffer} piece */
  push(piece) {
    this.size += piece.length
    if (piece.length >= SMALL_PIECE || this.#pieces.length < UNCOPIED_PIECES) {
      this.#seal()
      this.#pieces.push(piece)
      return
    }
    if (this.#end + piece.length > this.#block.length) {
      this.#seal()
      this.#block = Buffer.alloc(BLOCK_SIZE)
      this.#start = this.#end = 0
    }
    this.#block.set(piece, this.#end)
    this.#end += piece.length
  }

  /** Takes all that waits, as one piece. */
  take() {
    this.#seal()
    const { size } = this
    const pieces = this.#pieces
    this.clear()
    return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces, size)
  }

  clear() {
    this.#pieces = []
    this.#block = NO_BLOCK
    this.size = this.#start = this.#end = 0
  }

  #seal() {
    if (this.#end > this.#start) this.#pieces.push(this.#block.subarray(this.#start, this.#end))
    this.#start = this.#end
  }
}

/**
 * All of a stream, as one piece.
 * @param {AsyncIterable<Buffer>} source
 * @param {number} limit
 * @param {(limit: number) => Error} tooLarge
 */
async function collect(source, limit, tooLarge) {
  const queue = new ByteQueue()
  for await (const piece of source) {
    queue.push(piece)
    if (queue.size > limit) throw tooLarge(limit)
  }
  return queue.take()
}

module.exports = { ByteQueue, SMALL_PIECE, collect }

'use strict'
// A request body that did not come with its head, as the source of a `Body`.

const { BodyReader } = require('../core/content/body-reader')
const { codedError } = require('../core/errors')
const { closeBytes } = require('./body')

/** @param {number} limit */
function tooLarge(limit) {
  const error = codedError('UNODE_BODY_TOO_LARGE', `The request body is over the limit of ${limit} bytes`)
  // H3 and Elysia look for the first, and Hono for the second.
  return Object.assign(error, { status: 413, getResponse: () => new Response(error.message, { status: 413 }) })
}

class ArrivingBody extends BodyReader {
  isReadOnce = true
  /** @type {ReadableStream | null} */
  #stream = null

  /** @param {import('../core/exchange/exchange').Exchange} exchange */
  constructor(exchange) {
    super(exchange, tooLarge)
  }

  /** Someone has begun to read, or holds the stream in order to. */
  get hasReader() {
    return super.hasReader || this.#stream?.locked === true
  }

  stream() {
    this.#stream = new ReadableStream({
      type: 'bytes',
      pull: async (controller) => {
        const piece = await this.next()
        if (piece === null) closeBytes(controller)
        // A byte stream detaches the buffer that it is given, and a piece may share its buffer with others.
        else controller.enqueue(new Uint8Array(piece))
      },
      cancel: () => this.cancel(codedError('UNODE_BODY_DISCARDED', 'The request body was cancelled')),
    })
    return this.#stream
  }
}

module.exports = { ArrivingBody }

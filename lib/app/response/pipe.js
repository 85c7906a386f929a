'use strict'
// Any stream or async iterable as the body of `res`. The source is released when the client leaves.

const { Readable } = require('node:stream')
const { pump } = require('../../core/exchange/pump')

/**
 * Resolves when the source is used up or no longer wanted, and never rejects: a failure goes
 * to the error handler, which can still answer if nothing has been sent.
 * @param {import('../request-context').RequestContext} context
 * @param {AsyncIterable<unknown>} source
 */
async function pipe(context, source) {
  const { res, exchange } = context
  // Here, since loading it takes a tenth of the time that the whole package does.
  const { ReadableStream } = require('node:stream/web')
  context.isPiping = true
  try {
    // A web stream's iterator cannot be cancelled while it waits for a piece.
    const pieces =
      source instanceof ReadableStream ? Readable.fromWeb(source, { objectMode: true, highWaterMark: 1 }) : source
    if (pieces instanceof Readable) context.observer().listen(() => pieces.destroy())
    if (await pump(context, pieces, (piece) => res.write(piece))) res.end()
  } catch (error) {
    if (!exchange.ended) context.fail(error)
  }
}

module.exports = { pipe }

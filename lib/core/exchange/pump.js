'use strict'
// Sends a stream's pieces as a reply, no faster than the client reads.

/**
 * False if the reply ended before the pieces did. It does not end the reply, and it rejects if the source fails.
 * @param {{ exchange: import('./exchange').Exchange, observer(): import('./reply-observer').ReplyObserver }} context
 * @param {AsyncIterable<unknown>} pieces
 * @param {(piece: unknown) => unknown} write passes one to the exchange, after the head if that has not gone
 */
async function pump(context, pieces, write) {
  const { exchange } = context
  for await (const piece of pieces) {
    write(piece)
    if (exchange.needsDrain && !exchange.ended) await context.observer().drained()
    if (exchange.ended) return false
  }
  return true
}

module.exports = { pump }

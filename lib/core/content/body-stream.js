'use strict'
// A request body as a Node stream.

const { Readable } = require('node:stream')

/**
 * Claims the body at once, so that it is still there when the stream is read.
 * @param {import('../exchange/exchange').Exchange} exchange
 */
function bodyStream(exchange) {
  const stream = new Readable({
    read: () => exchange.resumeBody(),
    destroy(error, done) {
      exchange.discardBody()
      done(error)
    },
  })
  // A client that leaves must not crash a process that forgot to listen for errors.
  stream.on('error', () => {})
  exchange.readBody({
    data: (piece) => stream.push(piece),
    end: () => void stream.push(null),
    fail: (error) => void stream.destroy(error),
  })
  return stream
}

module.exports = { bodyStream }

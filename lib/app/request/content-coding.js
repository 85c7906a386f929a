'use strict'
// Undoing a request's Content-Encoding.

const { refusal } = require('../http-error')

const CODINGS = ['gzip', 'x-gzip', 'deflate', 'br']

/**
 * The request's coding, or `undefined` for none. Throws 415 for one that we cannot undo.
 * @param {import('../../core/exchange/exchange').Exchange} exchange
 */
function codingOf(exchange) {
  const header = exchange.header('content-encoding')
  if (header === undefined || !exchange.hasBody) return undefined
  const codings = header
    .toLowerCase()
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '' && name !== 'identity')
  if (codings.length === 0 || (codings.length === 1 && CODINGS.includes(codings[0]))) return codings[0]
  const message = `Unsupported Content-Encoding ${JSON.stringify(header)}: send one of gzip, deflate and br, or none`
  throw refusal(415, 'UNODE_UNSUPPORTED_ENCODING', message)
}

/**
 * @param {string} coding
 * @param {number} firstByte
 * @returns {import('node:stream').Transform}
 */
function createInflater(coding, firstByte) {
  const zlib = require('node:zlib')
  if (coding === 'br') return zlib.createBrotliDecompress()
  if (coding !== 'deflate') return zlib.createGunzip()
  // Some clients leave zlib's wrapper out, whose first byte names method 8.
  return (firstByte & 0x0f) === 8 ? zlib.createInflate() : zlib.createInflateRaw()
}

/**
 * @param {import('node:stream').Readable} source
 * @param {string} coding
 * @returns {AsyncGenerator<Buffer>} throws 400 if the bytes are not in that coding
 */
async function* inflate(source, coding) {
  const pieces = source[Symbol.asyncIterator]()
  const first = await pieces.next()
  if (first.done) return
  const inflater = createInflater(coding, first.value[0])
  const feed = async () => {
    /** @type {IteratorResult<Buffer>} */
    let next = first
    for (; !next.done && !inflater.destroyed; next = await pieces.next()) {
      await new Promise((resolve) => inflater.write(next.value, resolve))
    }
    inflater.end()
  }
  feed().catch((error) => inflater.destroy(error))
  try {
    yield* inflater
  } catch (error) {
    if (error === source.errored) throw error
    throw refusal(400, 'UNODE_INVALID_BODY', `The body is not valid ${coding}: ${/** @type {Error} */ (error).message}`)
  } finally {
    source.destroy()
  }
}

module.exports = { codingOf, inflate }

'use strict'
// Nothing marks the body that Node's own `fetch` gave, as with `globals: false`. Inside a new Response,
// only its bytes can tell that it was decoded, and that the Content-Encoding beside it is stale.

const { isDecodedByNode } = require('./fetched')

/** Enough for a decoder to reject what is not its format. */
const SAMPLE_SIZE = 1024
const CODING_LINE = /(?:^|\n)content-encoding:(.*)/i

/** @param {ReadableStream} stream */
function isByteStream(stream) {
  try {
    stream.getReader({ mode: 'byob' }).releaseLock()
    return true
  } catch {
    return false
  }
}

/**
 * The coding that `stream` claims to be in, if it could instead be a body that `fetch()` decoded.
 * @param {string} head
 * @param {ReadableStream} stream
 */
function doubtfulCoding(head, stream) {
  const coding = CODING_LINE.exec(head)?.[1].toLowerCase()
  return coding !== undefined && isDecodedByNode(coding) && isByteStream(stream) ? coding : undefined
}

/**
 * @param {Uint8Array} sample
 * @param {Function} decode
 * @param {number} finishFlush lets the sample stop short
 */
function isAccepted(sample, decode, finishFlush) {
  try {
    const { engine } = decode(sample, { finishFlush, maxOutputLength: SAMPLE_SIZE, info: true })
    // Some single bytes are a whole, empty stream.
    return engine.bytesWritten === sample.length
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'ERR_BUFFER_TOO_LARGE'
  }
}

/**
 * False only if no data in that coding starts so.
 * @param {Uint8Array} start
 * @param {string} coding
 */
function mayBeIn(start, coding) {
  /** Node 20's types lack zstd. @type {any} */
  const zlib = require('node:zlib')
  const { BROTLI_OPERATION_FLUSH, Z_SYNC_FLUSH, ZSTD_e_flush } = zlib.constants
  const sample = start.subarray(0, SAMPLE_SIZE)
  if (coding === 'br') return isAccepted(sample, zlib.brotliDecompressSync, BROTLI_OPERATION_FLUSH)
  if (coding === 'zstd') return isAccepted(sample, zlib.zstdDecompressSync, ZSTD_e_flush)
  const decoders = coding === 'deflate' ? [zlib.inflateSync, zlib.inflateRawSync] : [zlib.gunzipSync]
  return decoders.some((decode) => isAccepted(sample, decode, Z_SYNC_FLUSH))
}

module.exports = { doubtfulCoding, mayBeIn }

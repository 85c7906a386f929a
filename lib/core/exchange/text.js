'use strict'
// Text as it crosses: requests as Latin-1, a character for each byte, and reply bodies as UTF-8.

const HIGH_BYTE = /[\x80-\xff]/
/** In Node 24, Node-API encodes long ASCII many times slower than Buffer does. In 20 and 26 it is as quick. */
const ENCODES_SLOWLY = process.versions.node.startsWith('24.')
const SHORTEST_ENCODED_HERE = 1536
const LONGEST_ENCODED_HERE = 64 * 1024
/** @type {Buffer | undefined} */
let scratch

/**
 * A reply's body in the form that crosses fastest. It is valid until the next call.
 * @param {string | Uint8Array} body
 */
function toCrossing(body) {
  if (!ENCODES_SLOWLY || typeof body !== 'string') return body
  if (body.length < SHORTEST_ENCODED_HERE || body.length > LONGEST_ENCODED_HERE) return body
  scratch ??= Buffer.allocUnsafeSlow(3 * LONGEST_ENCODED_HERE)
  return new Uint8Array(scratch.buffer, 0, scratch.write(body))
}

/**
 * The same bytes read as UTF-8, if that is what they are.
 * @param {string} bytes
 */
function fromLatin1(bytes) {
  if (!HIGH_BYTE.test(bytes)) return bytes
  const text = Buffer.from(bytes, 'latin1').toString()
  return text.includes('\ufffd') ? bytes : text
}

module.exports = { fromLatin1, toCrossing }

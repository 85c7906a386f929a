'use strict'
// Requests cross as Latin-1, a character for each byte.

const HIGH_BYTE = /[\x80-\xff]/

/**
 * The same bytes read as UTF-8, if that is what they are.
 * @param {string} bytes
 */
function fromLatin1(bytes) {
  if (!HIGH_BYTE.test(bytes)) return bytes
  const text = Buffer.from(bytes, 'latin1').toString()
  return text.includes('\ufffd') ? bytes : text
}

module.exports = { fromLatin1 }

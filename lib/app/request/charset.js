'use strict'
// Turning a body's bytes into text. Bytes that are not what they claim are refused, never guessed at.

const { isUtf8 } = require('node:buffer')
const { refusal } = require('../http-error')

const CHARSET = /;\s*charset\s*=\s*["']?([^"';,\s]*)/i
const UTF8 = /^utf-?8$/i

/** @param {string | undefined} contentType */
const declaredCharset = (contentType) => (contentType?.includes(';') && CHARSET.exec(contentType)?.[1]) || undefined

/** @param {string | undefined} contentType */
const isUtf8Type = (contentType) => UTF8.test(declaredCharset(contentType) ?? 'utf-8')

/** @param {string} message */
const unsupported = (message) => refusal(415, 'UNODE_UNSUPPORTED_CHARSET', message)

/**
 * A byte order mark outranks the declaration. Without either, a zero in the first two bytes
 * means UTF-16, as JSON always starts with an ASCII character.
 * @param {Buffer} bytes
 * @param {string | undefined} declared
 */
function charsetOf(bytes, declared) {
  const [a, b, c, d] = bytes
  if (a === 0xef && b === 0xbb && c === 0xbf) return 'utf-8'
  if (a === 0xff && b === 0xfe) return c === 0 && d === 0 ? 'utf-32' : 'utf-16le'
  if (a === 0xfe && b === 0xff) return 'utf-16be'
  if (declared !== undefined && !/^utf-?16$/i.test(declared)) return declared
  if (b === 0 && (a === 0 || (c === 0 && d === 0))) return 'utf-32'
  if (declared === undefined && (bytes.length % 2 === 1 || (a !== 0 && b !== 0))) return 'utf-8'
  return a === 0 ? 'utf-16be' : 'utf-16le'
}

/**
 * A form's field, in which a byte order mark or a zero is only data.
 * @param {Buffer} bytes
 * @param {string} [charset]
 */
function decodeAs(bytes, charset = 'utf-8') {
  if (UTF8.test(charset)) {
    if (!isUtf8(bytes)) throw unsupported('The body is not valid UTF-8: name its charset in Content-Type')
    return bytes.toString()
  }
  let decoder
  try {
    decoder = new TextDecoder(charset, { fatal: true, ignoreBOM: true })
  } catch {
    throw unsupported(`Unsupported charset ${JSON.stringify(charset)}: send UTF-8`)
  }
  try {
    // In one step, some versions of Node read windows-1252 as Latin-1, and lose the euro sign.
    return decoder.decode(bytes, { stream: true }) + decoder.decode()
  } catch {
    throw unsupported(`The body is not valid ${decoder.encoding}`)
  }
}

/**
 * A whole document.
 * @param {Buffer} bytes
 * @param {string | undefined} contentType
 */
function decodeText(bytes, contentType) {
  if (bytes.length === 0) return ''
  const text = decodeAs(bytes, charsetOf(bytes, declaredCharset(contentType)))
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text
}

module.exports = { declaredCharset, decodeAs, decodeText, isUtf8Type }

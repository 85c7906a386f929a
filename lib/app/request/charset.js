'use strict'
// The text of a body, a form's field or a file's name. Bytes that are not what they claim get 415; nothing is guessed.

const charsets = require('../../core/content/charset')
const { messageOf } = require('../../core/errors')
const { refusal } = require('../http-error')

const CHARSET = /;\s*charset\s*=\s*["']?([^"';,\s]*)/i
const UTF8 = /^utf-?8$/i

/** @param {string | undefined} contentType */
const declaredCharset = (contentType) => (contentType?.includes(';') && CHARSET.exec(contentType)?.[1]) || undefined

/** @param {string | undefined} contentType */
const isUtf8Type = (contentType) => UTF8.test(declaredCharset(contentType) ?? 'utf-8')

/** @param {string} message */
const unsupportedCharset = (message) => refusal(415, 'UNODE_UNSUPPORTED_CHARSET', message)

/**
 * @param {Buffer} bytes
 * @param {string | undefined} charset
 * @param {string} subject what a refusal calls the text
 * @param {boolean} [readsBom] false where a byte order mark is only data
 */
function decodeText(bytes, charset, subject, readsBom = true) {
  try {
    return bytes.length === 0 ? '' : charsets.decodeText(bytes, charset, readsBom)
  } catch (error) {
    throw unsupportedCharset(`${subject} ${messageOf(error)}`)
  }
}

/**
 * The charset of a form's fields. Its separators are ASCII bytes, which rules UTF-16 out.
 * @param {Buffer} start of the body, for its byte order mark
 * @param {string | undefined} declared
 */
function formCharset(start, declared) {
  // An unknown charset is refused only if there is text to read in it.
  const encoding = charsets.encodingOf(start, declared) ?? declared ?? 'UTF-8'
  if (encoding.startsWith('UTF-16')) throw unsupportedCharset(`A form cannot be in ${encoding}: send UTF-8`)
  return encoding
}

module.exports = { declaredCharset, decodeText, formCharset, isUtf8Type, unsupportedCharset }

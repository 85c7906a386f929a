'use strict'
// What the headers of a multipart part say: its name, its file's name and its type (RFC 7578).

const { unescapeBytes } = require('../../core/content/urlencoded')
const { findField } = require('../../core/exchange/fields')
const { refusal } = require('../http-error')
const { decodeText } = require('./charset')
const { parseHeaderParams } = require('./header-params')

const HIGH_BYTE = /[\x80-\xff]/
/** RFC 8187: `charset'language'value`. */
const EXTENDED_VALUE = /^(?:([^']*)'[^']*')?(.*)$/s
const UNENCODED = /^(7bit|8bit|binary|)$/i

/** @param {string} problem */
const invalidForm = (problem) =>
  refusal(400, 'UNODE_INVALID_FORM', `The body is not a valid multipart form: ${problem}`)

/**
 * @param {Map<string, string>} params
 * @param {'name' | 'filename'} key
 * @param {string} formCharset
 */
function dispositionText(params, key, formCharset) {
  /** @type {(bytes: string, charset: string | undefined) => string} */
  const decode = (bytes, charset) =>
    decodeText(Buffer.from(bytes, 'latin1'), charset, `The ${key} ${JSON.stringify(bytes)} of a part`)
  const plain = params.get(key)
  const [, charset, escaped] = EXTENDED_VALUE.exec(params.get(`${key}*`) ?? '') ?? []
  if (escaped && (charset || plain === undefined)) return decode(unescapeBytes(escaped), charset || undefined)
  if (plain === undefined) {
    if (params.has(`${key}*0`) || params.has(`${key}*0*`)) throw invalidForm(`a ${key} is split up, as in mail`)
    return undefined
  }
  // The three escapes that browsers make.
  return (HIGH_BYTE.test(plain) ? decode(plain, formCharset) : plain).replace(/%(22|0D|0A)/g, unescapeBytes)
}

/**
 * Without folders, so that it cannot lead a careless `path.join` astray.
 * @param {string} filename
 */
const baseName = (filename) => (filename.split(/[/\\]/).at(-1) ?? '').replace(/^\.\.?$/, '')

/**
 * @param {string} headers as they cross
 * @param {string} formCharset
 */
function parsePartHead(headers, formCharset) {
  const { params } = parseHeaderParams(findField(headers, '\ncontent-disposition:', 0))
  const name = dispositionText(params, 'name', formCharset)
  if (name === undefined) throw invalidForm('a part has no name in its Content-Disposition')
  const encoding = findField(headers, '\ncontent-transfer-encoding:', 0) ?? ''
  if (!UNENCODED.test(encoding)) {
    const message = `The part ${JSON.stringify(name)} has Content-Transfer-Encoding ${encoding}: send its bytes as they are`
    throw refusal(415, 'UNODE_UNSUPPORTED_ENCODING', message)
  }
  const filename = dispositionText(params, 'filename', formCharset)
  const type =
    findField(headers, '\ncontent-type:', 0) ?? (filename === undefined ? 'text/plain' : 'application/octet-stream')
  return { name, filename: filename && baseName(filename), type }
}

module.exports = { invalidForm, parsePartHead }

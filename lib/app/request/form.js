'use strict'
// Forms: whole, as `FormData`, or part by part.

const { Readable } = require('node:stream')
const { splitPairs, unescapeBytes } = require('../../core/content/urlencoded')
const { checkOptions, either, integer, oneOf } = require('../../core/options')
const { awaitedLater } = require('./body')
const { declaredCharset, decodeText, formCharset, unsupportedCharset } = require('./charset')
const { parseHeaderParams } = require('./header-params')
const { refusal } = require('../http-error')
const { invalidForm } = require('./part-head')
const { partTooLarge, readParts, tooManyParts } = require('./parts')

const MULTIPART = 'multipart/form-data'
const URL_ENCODED = 'application/x-www-form-urlencoded'
const BLANKS = [...Buffer.from(' \t\r\n')]
const limit = either(integer(0, Number.MAX_SAFE_INTEGER), oneOf(Infinity))
const RULES = { maxParts: limit, maxPartSize: limit }

/**
 * @typedef {import('../request-context').RequestContext} RequestContext
 * @typedef {import('./parts').PartLimits} PartLimits
 */

/**
 * @param {RequestContext} context
 * @param {import('../../../index').FormOptions} options
 * @returns {PartLimits}
 */
function limitsOf(context, options) {
  checkOptions(options, RULES)
  const { maxParts = 1000, maxPartSize = Infinity } = options
  return { maxParts, maxPartSize, bodyLimit: context.bodyLimit }
}

/**
 * @param {RequestContext} context
 * @param {string[]} accepted
 */
function formType(context, accepted) {
  const header = context.exchange.header('content-type')
  const { type, params } = parseHeaderParams(header)
  if (accepted.includes(type)) return { type, boundary: params.get('boundary'), charset: declaredCharset(header) }
  const message = `The body must be ${accepted.join(' or ')}, not ${JSON.stringify(type)}`
  throw refusal(415, 'UNODE_UNSUPPORTED_TYPE', message)
}

/**
 * Unlike URLSearchParams it honours a charset, and refuses bytes that are not in it.
 * @param {string} encoded a character for each byte
 * @param {string} charset
 * @param {string} name of the field
 */
function decodeField(encoded, charset, name) {
  if (!/[%+\x80-\xff]/.test(encoded)) return encoded
  const bytes = Buffer.from(unescapeBytes(encoded.replaceAll('+', ' ')), 'latin1')
  // As the URL Standard has it, only the body can start with a byte order mark.
  return decodeText(bytes, charset, `The field ${JSON.stringify(name.slice(0, 100))}`, false)
}

/**
 * An encoder escapes line ends, so a bare one at the end, and the blanks around it, come from the file that was sent.
 * @param {Buffer} bytes
 */
function withoutLastLineEnd(bytes) {
  const end = bytes.findLastIndex((byte) => !BLANKS.includes(byte)) + 1
  return /[\r\n]/.test(bytes.toString('latin1', end)) ? bytes.subarray(0, end) : bytes
}

/**
 * @param {Buffer} bytes
 * @param {string | undefined} declared
 * @param {PartLimits} limits
 */
function parseUrlEncoded(bytes, declared, { maxParts, maxPartSize }) {
  const charset = formCharset(bytes.subarray(0, 4), declared)
  if (bytes.includes(0)) throw unsupportedCharset('The form holds unescaped zero bytes, as UTF-16 would: send UTF-8')
  const text = withoutLastLineEnd(bytes)
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
  const form = new FormData()
  let count = 0
  splitPairs(text, form, (_form, encodedName, encodedValue) => {
    if (encodedName === '' && encodedValue === undefined) return true
    if (++count > maxParts) throw tooManyParts(maxParts)
    const name = decodeField(encodedName, charset, encodedName)
    const value = decodeField(encodedValue ?? '', charset, name)
    if (Buffer.byteLength(value) > maxPartSize) throw partTooLarge(name, maxPartSize)
    form.append(name, value)
    return true
  })
  return form
}

/**
 * @param {RequestContext} context
 * @param {PartLimits} limits
 */
async function collectForm(context, limits) {
  const { type, boundary, charset } = formType(context, [URL_ENCODED, MULTIPART])
  const bytes = await context.body().bytes()
  if (type === URL_ENCODED) return parseUrlEncoded(bytes, charset, limits)
  const form = new FormData()
  for await (const part of readParts(Readable.from([bytes]), { boundary, charset }, limits)) {
    if (part.filename === undefined && /^multipart\//i.test(part.type)) {
      throw invalidForm(`the part ${JSON.stringify(part.name)} nests further parts: send each file as its own`)
    }
    if (part.filename === undefined) form.append(part.name, await part.text())
    else form.append(part.name, new File([await part.bytes()], part.filename, { type: part.type }))
  }
  return form
}

/**
 * @param {RequestContext} context
 * @param {import('../../../index').FormOptions} [options]
 */
const formData = (context, options = {}) => awaitedLater(collectForm(context, limitsOf(context, options)))

/**
 * @param {RequestContext} context
 * @param {import('../../../index').FormOptions} [options]
 */
function parts(context, options = {}) {
  const limits = limitsOf(context, options)
  const type = formType(context, [MULTIPART])
  return readParts(context.body().stream(), type, limits)
}

module.exports = { formData, parts }

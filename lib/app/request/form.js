'use strict'
// Forms: whole, as `FormData`, or part by part.

const { Readable } = require('node:stream')
const { checkOptions, either, integer, oneOf } = require('../../core/options')
const { awaitedLater } = require('./body')
const { decodeAs } = require('./charset')
const { parseHeaderParams } = require('./header-params')
const { refusal } = require('../http-error')
const { partTooLarge, readParts, tooManyParts } = require('./parts')
const { unescapeBytes } = require('./url')

const MULTIPART = 'multipart/form-data'
const URL_ENCODED = 'application/x-www-form-urlencoded'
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
  const { type, params } = parseHeaderParams(context.exchange.header('content-type'))
  if (accepted.includes(type)) return { type, boundary: params.get('boundary'), charset: params.get('charset') }
  const message = `The body must be ${accepted.join(' or ')}, not ${JSON.stringify(type)}`
  throw refusal(415, 'UNODE_UNSUPPORTED_TYPE', message)
}

/**
 * Unlike URLSearchParams it honours a charset, and refuses bytes that are not in it.
 * @param {string} encoded a character for each byte
 * @param {string} [charset]
 */
function decodeField(encoded, charset) {
  if (!/[%+\x80-\xff]/.test(encoded)) return encoded
  const bytes = unescapeBytes(encoded.replaceAll('+', ' '))
  return decodeAs(Buffer.from(bytes, 'latin1'), charset)
}

/**
 * @param {Buffer} bytes
 * @param {string | undefined} charset
 * @param {PartLimits} limits
 */
function parseUrlEncoded(bytes, charset, { maxParts, maxPartSize }) {
  const form = new FormData()
  let count = 0
  for (const [pair] of bytes
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .matchAll(/[^&]+/g)) {
    if (++count > maxParts) throw tooManyParts(maxParts)
    const equals = pair.includes('=') ? pair.indexOf('=') : pair.length
    const name = decodeField(pair.slice(0, equals), charset)
    const value = decodeField(pair.slice(equals + 1), charset)
    if (Buffer.byteLength(value) > maxPartSize) throw partTooLarge(name, maxPartSize)
    form.append(name, value)
  }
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
  for await (const part of readParts(Readable.from([bytes]), boundary, limits)) {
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
  const { boundary } = formType(context, [MULTIPART])
  return readParts(context.body().stream(), boundary, limits)
}

module.exports = { formData, parts }

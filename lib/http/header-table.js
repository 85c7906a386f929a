'use strict'
// Quicker ways to the table in which Node keeps a response's headers. `setHeader` and `getHeader` are
// own properties of each response, so they give way to a prototype's method that is not Node's.

const { isFieldName, isFieldValue } = require('../core/exchange/fields')
const { kHeader, kOutHeaders, unwrapped } = require('../core/node-internals')

/** @typedef {import('../core/node-internals').Response} Response */

const MAX_REMEMBERED_NAMES = 512
const { getPrototypeOf } = Object
const nodeSetHeader = unwrapped('setHeader')
const nodeGetHeader = unwrapped('getHeader')

/** Node keeps headers in an object without a prototype, which V8 makes a slow hash table. This inherits as little. */
class HeaderTable {}
Object.setPrototypeOf(HeaderTable.prototype, null)
Reflect.deleteProperty(HeaderTable.prototype, 'constructor')

/**
 * @param {Response} res
 * @returns {Record<string, [name: string, value: any] | undefined>} by name in lower case
 */
function tableOf(res) {
  res[kOutHeaders] ??= new HeaderTable()
  return res[kOutHeaders]
}

/** Valid names, and their lower case. @type {Map<unknown, string>} */
const keys = new Map()

/** @param {unknown} name */
function keyOf(name) {
  let key = keys.get(name)
  if (key === undefined && typeof name === 'string' && isFieldName(name)) {
    key = name.toLowerCase()
    if (keys.size < MAX_REMEMBERED_NAMES) keys.set(name, key)
  }
  return key
}

/**
 * @this {Response}
 * @param {string} name
 * @param {any} value
 * @returns {any}
 */
function setHeader(name, value) {
  const inherited = getPrototypeOf(this).setHeader
  const key = keyOf(name)
  const isPlain = typeof value === 'string' ? isFieldValue(value) : typeof value === 'number'
  if (inherited !== nodeSetHeader || key === undefined || !isPlain || this[kHeader]) {
    return inherited.call(this, name, value)
  }
  tableOf(this)[key] = [name, value]
  return this
}

/**
 * @this {Response}
 * @param {string} name
 */
function getHeader(name) {
  const inherited = getPrototypeOf(this).getHeader
  const key = keyOf(name)
  if (inherited !== nodeGetHeader || key === undefined) return inherited.call(this, name)
  return this[kOutHeaders]?.[key]?.[1]
}

/**
 * The table itself, for a caller whose entries need no check. It is `null` once the head is written,
 * when middleware has replaced the methods that would see the calls, and on Node's own server.
 * @param {Response} res
 */
function openTable(res) {
  if (res.setHeader !== setHeader || res.getHeader !== getHeader || res[kHeader]) return null
  const prototype = getPrototypeOf(res)
  return prototype.setHeader === nodeSetHeader && prototype.getHeader === nodeGetHeader ? tableOf(res) : null
}

module.exports = { setHeader, getHeader, openTable }

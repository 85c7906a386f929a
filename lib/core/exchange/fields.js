'use strict'
// Header fields as they cross: `\nname:value` each from the engine, `name:value\n` each to it.

const { codedError } = require('../errors')

const TOKEN = /^[\^_`a-zA-Z\-0-9!#$%&'*+.|~]+$/
const NOT_FIELD_TEXT = /[^\t\x20-\x7e\x80-\xff]/

/**
 * The value of the first field after `from` that starts with `key`, which is `\nname:`.
 * @param {string} text
 * @param {string} key
 * @param {number} from
 */
function findField(text, key, from) {
  const at = text.indexOf(key, from)
  if (at === -1) return undefined
  const end = text.indexOf('\n', at + key.length)
  return end === -1 ? text.slice(at + key.length) : text.slice(at + key.length, end)
}

/**
 * @param {string} text
 * @param {number} from
 * @param {(name: string, value: string) => void} callback
 */
function forEachField(text, from, callback) {
  for (let at = from; at < text.length; ) {
    const colon = text.indexOf(':', at)
    const next = text.indexOf('\n', colon)
    const end = next === -1 ? text.length : next
    callback(text.slice(at + 1, colon), text.slice(colon + 1, end))
    at = end
  }
}

/**
 * What joins the values of a repeated header.
 * @param {string} name in lower case
 */
const separatorOf = (name) => (name === 'cookie' ? '; ' : ', ')

/**
 * Splits the `address port` of a connection's fact.
 * @param {string | undefined} fact
 * @returns {{ address: string, port: number, family: 'IPv4' | 'IPv6' } | undefined}
 */
function parseAddress(fact) {
  if (fact === undefined) return undefined
  const space = fact.indexOf(' ')
  const address = fact.slice(0, space)
  return { address, port: Number(fact.slice(space + 1)), family: address.includes(':') ? 'IPv6' : 'IPv4' }
}

/** @param {string} name */
const isFieldName = (name) => TOKEN.test(name)

/** @param {string} value */
const isFieldValue = (value) => !NOT_FIELD_TEXT.test(value)

/**
 * Throws unless the field can go on the wire as it is.
 * @param {string} name
 * @param {string} value
 */
function checkField(name, value) {
  if (typeof name !== 'string' || !isFieldName(name)) {
    throw codedError('UNODE_INVALID_HEADER', `${JSON.stringify(name)} is not a header name`, { type: TypeError })
  }
  if (!isFieldValue(value)) {
    const message = `The value of ${name} holds a line break, a control character or text beyond Latin-1`
    throw codedError('UNODE_INVALID_HEADER', message, { type: TypeError })
  }
}

module.exports = { findField, forEachField, separatorOf, parseAddress, isFieldName, isFieldValue, checkField }

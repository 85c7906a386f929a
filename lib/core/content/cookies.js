'use strict'
// Cookies, through the engine.

const native = require('../../native')
const { codedError, messageOf } = require('../errors')
const { fromLatin1 } = require('../exchange/text')

/**
 * @param {string} header
 * @param {string} name
 */
const findCookie = (header, name) => native.findCookie(fromLatin1(header), name) ?? undefined

/**
 * @param {string} name
 * @param {string} problem
 */
const invalidCookie = (name, problem) =>
  codedError('UNODE_INVALID_COOKIE', `Invalid cookie ${JSON.stringify(name)}: ${problem}`, { type: TypeError })

/**
 * @param {string} name
 * @param {string} value
 * @param {import('../../native/binding').CookieAttributes} attributes
 */
function formatCookie(name, value, attributes) {
  try {
    return native.formatCookie(name, value, attributes)
  } catch (error) {
    throw invalidCookie(name, messageOf(error))
  }
}

module.exports = { findCookie, formatCookie, invalidCookie }

'use strict'
// The options of `res.setCookie`, in both of uNode's spellings and with its defaults.

const { formatCookie, invalidCookie } = require('../../core/content/cookies')

const NAMES = new Set('path domain maxAge expires sameSite partitioned secure isSecure httpOnly isHttpOnly'.split(' '))

/**
 * A warning and no error, since programs pass on the options of other cookie libraries.
 * @param {object | undefined} options
 * @param {import('../log').Log} log
 */
function warnOfUnknown(options, log) {
  for (const name in options) {
    if (!NAMES.has(name)) log.warnOnce('UNODE_INVALID_OPTION', `A cookie has no option "${name}", so it does nothing`)
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {import('../../../index').SetCookieOptions} [options]
 */
function cookieLine(name, value, options = {}) {
  const { path = '/', domain, maxAge, expires, sameSite = 'Lax', partitioned } = options
  if (value === undefined || value === null) throw invalidCookie(name, `its value is ${value}`)
  if (maxAge !== undefined && !Number.isFinite(maxAge))
    throw invalidCookie(name, 'its maxAge must be a number of seconds')
  if (expires !== undefined && !(expires instanceof Date && Number.isFinite(expires.getTime()))) {
    throw invalidCookie(name, 'its expires must be a valid Date')
  }
  const secure = options.secure ?? options.isSecure
  return formatCookie(name, String(value), {
    path: path || undefined,
    domain: domain || undefined,
    maxAge: maxAge === undefined ? undefined : Math.floor(maxAge),
    expires: expires && Math.floor(expires.getTime() / 1000),
    secure: secure === undefined ? undefined : Boolean(secure),
    httpOnly: Boolean(options.httpOnly ?? options.isHttpOnly ?? true),
    partitioned: Boolean(partitioned),
    sameSite: sameSite || undefined,
  })
}

module.exports = { cookieLine, warnOfUnknown }

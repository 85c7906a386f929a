'use strict'
// `isIP`, without the milliseconds that loading node:net adds to the start of a server on a usual address.

const USUAL = new Map(Object.entries({ '0.0.0.0': 4, '127.0.0.1': 4, '::': 6, '::1': 6 }))
/** @type {typeof import('node:net') | undefined} */
let net

/**
 * 4 or 6, or 0 if it is no address.
 * @param {string} text
 */
function isIP(text) {
  const known = USUAL.get(text)
  if (known) return known
  net ??= require('node:net')
  return net.isIP(text)
}

module.exports = { isIP }

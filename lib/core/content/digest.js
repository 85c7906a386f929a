'use strict'
// The SHA-1 of a body, for entity tags.

const crypto = require('node:crypto')
const native = require('../../native')

/** node:crypto costs more for each call and less for each byte, so it gets the longer bodies. */
const LONGEST_FOR_ENGINE = 1024

/**
 * In base64 without padding.
 * @param {string | Uint8Array} body
 */
function sha1(body) {
  if (body.length <= LONGEST_FOR_ENGINE) return native.sha1(body)
  // The one-shot form, from Node 20.12, makes no native object.
  const padded = crypto.hash?.('sha1', body, 'base64') ?? crypto.createHash('sha1').update(body).digest('base64')
  return padded.slice(0, -1)
}

module.exports = { sha1 }

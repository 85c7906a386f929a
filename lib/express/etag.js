'use strict'
// The entity tag that Express gives a body: its length and the start of its SHA-1.

const crypto = require('node:crypto')

/** The one-shot form, from Node 20.12, makes no native object. @type {(body: string | Buffer) => string} */
const sha1 = crypto.hash
  ? (body) => crypto.hash('sha1', body, 'base64')
  : (body) => crypto.createHash('sha1').update(body).digest('base64')

/**
 * @param {string | Buffer} body
 * @param {number} length in bytes
 * @param {boolean} isWeak
 */
const entityTag = (body, length, isWeak) => `${isWeak ? 'W/"' : '"'}${length.toString(16)}-${sha1(body).slice(0, 27)}"`

module.exports = { entityTag }

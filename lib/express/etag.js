'use strict'
// The entity tag that Express gives a body: its length and the start of its SHA-1.

const { sha1 } = require('../core/content/digest')

/**
 * @param {string | Buffer} body
 * @param {number} length in bytes
 * @param {boolean} isWeak
 */
const entityTag = (body, length, isWeak) => `${isWeak ? 'W/"' : '"'}${length.toString(16)}-${sha1(body)}"`

module.exports = { entityTag }

'use strict'
// The options that `res.sendFile()` and `serveStatic()` share.

const { fileURLToPath } = require('node:url')
const { boolean, integer } = require('../../core/options')

/** @typedef {import('../../core/options').Rule} Rule */

/** @type {Record<string, Rule>} */
const FILE_RULES = { maxAge: integer(0, Number.MAX_SAFE_INTEGER), immutable: boolean, dotfiles: boolean }

/** @param {string | URL} given */
const toPath = (given) => (given instanceof URL ? fileURLToPath(given) : given)

/**
 * Without `maxAge` a client must ask each time: it would otherwise guess how long a file stays
 * the same. Nothing says `public`, which would let shared caches keep what a login guards.
 * @param {import('../../../index').FileOptions} options
 */
const cacheControlOf = ({ maxAge = 0, immutable = false }) =>
  `max-age=${Math.floor(maxAge / 1000)}${immutable ? ', immutable' : ''}`

module.exports = { FILE_RULES, toPath, cacheControlOf }

'use strict'
// The `cache` option and `purge`: what they accept, and what the engine is given.

const { inspect } = require('node:util')
const { invalidArgument } = require('../errors')
const { trustedPeers } = require('../exchange/proxy-trust')
const native = require('../../native')

const DEFAULT_MAX_SIZE = 64 * 1024 * 1024
const DEFAULT_MAX_ENTRY_SIZE = 1024 * 1024
const NO_CACHE_STATS = { hits: 0, misses: 0, entries: 0, size: 0 }

/** @type {Record<string, RegExp>} */
const PURGE_FORMS = { path: /^\/[^\n#]*$/, tag: /^[^\s,]([^\n,]*[^\s,])?$/ }

/** @typedef {{ path?: string, tag?: string }} Purge */

/**
 * @param {import('../../../types/engine').EngineOptions['cache']} option already checked
 * @returns {import('../../native/binding').CacheOptions | undefined}
 */
function cacheSettings(option) {
  if (!option) return undefined
  const { maxSize = DEFAULT_MAX_SIZE, maxEntrySize = DEFAULT_MAX_ENTRY_SIZE } = option === true ? {} : option
  return { maxSize, maxEntrySize: Math.min(maxEntrySize, maxSize) }
}

/**
 * `{}` and `{ tag: undefined }` are refused, since a slip would otherwise empty the cache.
 * @param {unknown} what
 * @returns {Purge}
 */
function checkPurge(what) {
  if (what === undefined) return {}
  const [[name, value] = ['', ''], ...others] = Object.entries(what ?? {})
  if (
    others.length === 0 &&
    Object.hasOwn(PURGE_FORMS, name) &&
    typeof value === 'string' &&
    PURGE_FORMS[name].test(value)
  ) {
    return { [name]: value }
  }
  throw invalidArgument(`purge() takes nothing, { path: '/a/path' } or { tag: 'one-tag' }, not ${inspect(what)}`)
}

/** @param {import('../exchange/event-queue').EventQueue | undefined} queue */
const cacheStats = (queue) => (queue && native.cacheStats(queue.attachment)) ?? { ...NO_CACHE_STATS }

/**
 * Has the engine give each hit an id of its own in `header`.
 * @param {import('../exchange/event-queue').EventQueue} queue
 * @param {string} header
 * @param {import('../exchange/proxy-trust').TrustProxy} trust whose id is repeated
 */
const declareRequestId = (queue, header, trust) =>
  native.declareRequestId(queue.attachment, header, trustedPeers(trust))

module.exports = { cacheSettings, cacheStats, checkPurge, declareRequestId }

'use strict'
// Counts requests against a limit, over all threads of a server, and over all instances if it has a broker.

const native = require('../../native')
const { brokerLinks } = require('../broker/links')

/**
 * @typedef {object} Limiter
 * @property {string} name the same for its counterparts on other threads and instances
 * @property {number} limit
 * @property {number} window
 */

/**
 * Gives 0 if the request is within the limit, and otherwise the milliseconds until its key's window ends.
 * @param {import('../exchange/exchange').Exchange} exchange
 * @param {Limiter} limiter
 * @param {string} key
 * @returns {number | Promise<number>}
 */
function countRequest({ queue }, limiter, key) {
  // Always, so that the local count is true when the broker goes away.
  const wait = native.countRequest(queue.attachment, limiter.name, key, limiter.limit, limiter.window)
  return brokerLinks.get(queue)?.count(limiter, key, wait) ?? wait
}

/** @param {import('../exchange/exchange').Exchange} exchange is being refused */
const noteRateLimited = ({ queue }) => native.noteRateLimited(queue.attachment)

module.exports = { countRequest, noteRateLimited }

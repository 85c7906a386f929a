'use strict'
// Counts requests against a limit, over all threads of a server.

const native = require('../../native')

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
 */
function countRequest({ queue }, { name, limit, window }, key) {
  return native.countRequest(queue.attachment, name, key, limit, window)
}

/** @param {import('../exchange/exchange').Exchange} exchange is being refused */
const noteRateLimited = ({ queue }) => native.noteRateLimited(queue.attachment)

module.exports = { countRequest, noteRateLimited }

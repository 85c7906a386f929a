'use strict'
// Which requests with a `handlerTimeout` still run when their turn comes.
//
// One that is overdue never does. That alone is not enough under lasting overload: the oldest request
// is then always about to expire, so each would use the thread and still get 503. Once that shows, a
// request runs only if it has half of its time left, until the thread has caught up.

const native = require('../../native')

/** @typedef {import('./exchange').Exchange} Exchange */

/**
 * The engine answers a request that is passed over, when its time is up.
 * @param {(exchange: Exchange) => void} serve
 * @returns {(exchange: Exchange) => void}
 */
function admitting(serve) {
  let lastStartedLate = false
  let overloadedUntil = 0
  return (exchange) => {
    if (exchange.deadline === null) return serve(exchange)
    const { arrival, expiry } = exchange.deadline
    const now = native.now()
    const isLate = now - arrival > expiry - now
    const isOverdue = now >= expiry
    // After a single stall, the overdue requests come before the late ones.
    const isOverloaded = now < overloadedUntil || (isOverdue && lastStartedLate)
    if (isLate && isOverloaded) overloadedUntil = now + expiry - arrival
    else if (!isOverdue) {
      lastStartedLate = isLate
      serve(exchange)
    }
  }
}

module.exports = { admitting }

'use strict'
// The way from a thread's queue to its server's broker. It loads nothing for a server that has none.

/** @type {WeakMap<import('../exchange/event-queue').EventQueue, import('./link').BrokerLink>} */
const brokerLinks = new WeakMap()

module.exports = { brokerLinks }

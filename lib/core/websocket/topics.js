'use strict'
// Publishing, from any thread to the subscribers of all. A server that is not listening has no lane.

const native = require('../../native')
const { flagsOf, toData } = require('./data')

/** @typedef {import('../exchange/event-queue').Lane | undefined} Lane */

/**
 * False if there is nobody to send to.
 * @param {Lane} lane
 * @param {unknown} topic
 * @param {unknown} message
 * @param {boolean} [isBinary]
 * @param {boolean} [compress]
 * @param {number} [sender] a socket to leave out
 */
function publish(lane, topic, message, isBinary, compress, sender = 0) {
  const name = toData(topic, 'A topic')
  const data = toData(message, 'A message')
  if (!lane || !native.websocketPublish(lane.seat, sender, name, data, flagsOf(isBinary, compress))) return false
  lane.flushSoon()
  return true
}

/**
 * @param {Lane} lane
 * @param {unknown} topic
 */
function countSubscribers(lane, topic) {
  const name = toData(topic, 'A topic')
  return lane ? native.websocketSubscribers(lane.seat, name) : 0
}

module.exports = { publish, countSubscribers }

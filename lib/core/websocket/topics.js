'use strict'
// Publishing, from any thread to the subscribers of all. A server that is not listening has no queue.

const native = require('../../native')
const { brokerLinks } = require('../broker/links')
const { flagsOf, toData } = require('./data')

/** @typedef {import('../exchange/event-queue').EventQueue | undefined} EventQueue */

/**
 * False if there is nobody to send to. A broker may always know of somebody.
 * @param {EventQueue} queue
 * @param {unknown} topic
 * @param {unknown} message
 * @param {boolean} [isBinary]
 * @param {boolean} [compress]
 * @param {number} [sender] a socket to leave out
 */
function publish(queue, topic, message, isBinary, compress, sender = 0) {
  const name = toData(topic, 'A topic')
  const data = toData(message, 'A message')
  if (!queue) return false
  const isPassedOn = brokerLinks.get(queue)?.publish(name, data, isBinary, compress) === true
  return native.websocketPublish(queue.attachment, sender, name, data, flagsOf(isBinary, compress)) || isPassedOn
}

/**
 * @param {EventQueue} queue
 * @param {unknown} topic
 */
function countSubscribers(queue, topic) {
  const name = toData(topic, 'A topic')
  return queue ? native.websocketSubscribers(queue.attachment, name) : 0
}

/**
 * Has the engine write a topic's publications to a streamed reply, as server-sent events, or stop that.
 * @param {import('../exchange/exchange').Exchange} exchange
 * @param {unknown} topic
 * @param {boolean} subscribes
 */
function changeStreamSubscription({ queue, handle, ended }, topic, subscribes) {
  const name = toData(topic, 'A topic')
  if (!subscribes) native.streamUnsubscribe(queue.attachment, handle, name)
  else if (!ended) native.streamSubscribe(queue.attachment, handle, name)
}

/** @param {import('../exchange/exchange').Exchange} exchange whose reply is over */
const forgetStream = ({ queue, handle }) => native.streamForget(queue.attachment, handle)

module.exports = { publish, countSubscribers, changeStreamSubscription, forgetStream }

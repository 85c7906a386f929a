'use strict'
// The socket that handlers get, with the methods of uWebSockets.js. Once it has closed, they do nothing.

const { inspect } = require('node:util')
const native = require('../../native')
const { codedError, invalidArgument } = require('../errors')
const { MAX_CONTROL_PAYLOAD, Opcode } = require('../exchange/records')
const { packAddress } = require('./address')
const { flagsOf, toArrayBuffer, toData } = require('./data')
const { publish } = require('./topics')

/** The code takes two bytes of a close frame. */
const MAX_REASON = MAX_CONTROL_PAYLOAD - 2

/**
 * 0, 1005 and 1006 stand for a close frame without a code.
 * @param {number} code
 */
const isCloseCode = (code) =>
  Number.isInteger(code) &&
  (code === 0 || (code >= 1000 && code <= 1014 && code !== 1004) || (code >= 3000 && code <= 4999))

/**
 * As much of a reason as a close frame holds, cut between two characters.
 * @param {string | Uint8Array} reason
 */
function fitReason(reason) {
  const text = typeof reason === 'string' ? reason : Buffer.from(reason).toString()
  const bytes = new Uint8Array(MAX_REASON)
  return bytes.subarray(0, new TextEncoder().encodeInto(text, bytes).written)
}

class WebSocket {
  #channel
  #address
  #userData

  /**
   * @param {import('./channel').Channel} channel
   * @param {string} address
   * @param {unknown} userData its properties are copied to the socket, but none replaces a method
   */
  constructor(channel, address, userData) {
    this.#channel = channel
    this.#address = address
    this.#userData = userData ?? {}
    if (typeof userData !== 'object' || userData === null) return
    for (const [name, value] of Object.entries(userData)) if (!(name in this)) Reflect.set(this, name, value)
  }

  /**
   * @param {unknown} message
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  send(message, isBinary, compress) {
    return this.#channel.send(toData(message, 'A message'), flagsOf(isBinary, compress))
  }

  /** @param {unknown} [message] */
  ping(message = '') {
    const data = toData(message, 'A ping')
    if (Buffer.byteLength(data) > MAX_CONTROL_PAYLOAD)
      throw invalidArgument(`A ping holds at most ${MAX_CONTROL_PAYLOAD} bytes`)
    return this.#channel.send(data, Opcode.PING)
  }

  getBufferedAmount() {
    return this.#channel.buffered()
  }

  /**
   * @param {number} [code]
   * @param {unknown} [reason]
   */
  end(code = 0, reason = '') {
    if (!isCloseCode(code)) {
      const message = `A close code is from 1000 to 1014 (but not 1004) or from 3000 to 4999, not ${inspect(code)}`
      throw codedError('UNODE_INVALID_CLOSE_CODE', message, { type: RangeError })
    }
    this.#channel.end(code, fitReason(toData(reason, 'A reason')))
  }

  close() {
    this.#channel.terminate()
  }

  /** @param {unknown} topic */
  subscribe(topic) {
    const data = toData(topic, 'A topic')
    return this.#channel.changeSubscription(data, 1) || this.isSubscribed(data)
  }

  /** @param {unknown} topic */
  unsubscribe(topic) {
    return this.#channel.changeSubscription(toData(topic, 'A topic'), -1)
  }

  /** @param {unknown} topic */
  isSubscribed(topic) {
    const { queue, handle } = this.#channel
    return native.websocketIsSubscribed(queue.attachment, handle, toData(topic, 'A topic'))
  }

  getTopics() {
    const { queue, handle } = this.#channel
    return native.websocketTopics(queue.attachment, handle).map(String)
  }

  /**
   * @param {unknown} topic
   * @param {unknown} message
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  publish(topic, message, isBinary, compress) {
    const { queue, handle } = this.#channel
    return publish(queue, topic, message, isBinary, compress, handle)
  }

  /** @param {() => void} sends the sends of one turn are joined anyway */
  cork(sends) {
    sends()
    return this
  }

  getRemoteAddress() {
    return packAddress(this.#address)
  }

  getRemoteAddressAsText() {
    return toArrayBuffer(this.#address)
  }

  getUserData() {
    return this.#userData
  }
}

module.exports = { WebSocket }

'use strict'
// The socket that handlers get, with the methods of uWebSockets.js. Once it has closed, they do nothing.

const { inspect } = require('node:util')
const native = require('../../native')
const { codedError, invalidArgument } = require('../errors')
const { MAX_CONTROL_PAYLOAD, Opcode, PART_SHIFT, Part, SendStatus } = require('../exchange/records')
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
  /** Those of the message that is being sent in fragments. @type {number | null} */
  #fragmentFlags = null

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
    this.#checkTurn('send', false)
    // What a handler was given crosses as it is. A view of it would cost more than the rest of the call.
    const data = !compress && message instanceof ArrayBuffer ? message : toData(message, 'A message')
    return this.#channel.send(data, flagsOf(isBinary, compress))
  }

  /**
   * @param {unknown} fragment
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  sendFirstFragment(fragment, isBinary, compress) {
    this.#checkTurn('sendFirstFragment', false)
    return this.#sendPart(fragment, flagsOf(isBinary, compress), Part.FIRST)
  }

  /** @param {unknown} fragment */
  sendFragment(fragment) {
    this.#checkTurn('sendFragment', true)
    return this.#sendPart(fragment, this.#fragmentFlags ?? 0, Part.MIDDLE)
  }

  /** @param {unknown} fragment */
  sendLastFragment(fragment) {
    this.#checkTurn('sendLastFragment', true)
    return this.#sendPart(fragment, this.#fragmentFlags ?? 0, Part.LAST)
  }

  /**
   * A fragment that is dropped changes nothing, so it can be sent again.
   * @param {unknown} fragment
   * @param {number} flags
   * @param {number} part
   */
  #sendPart(fragment, flags, part) {
    const status = this.#channel.send(toData(fragment, 'A fragment'), flags | (part << PART_SHIFT))
    if (status !== SendStatus.DROPPED) this.#fragmentFlags = part === Part.LAST ? null : flags
    return status
  }

  /**
   * The protocol lets no message come between the fragments of another.
   * @param {string} method
   * @param {boolean} continuesMessage
   */
  #checkTurn(method, continuesMessage) {
    if ((this.#fragmentFlags !== null) === continuesMessage || !this.#channel.isOpen) return
    const rule = continuesMessage ? 'follow a sendFirstFragment() that was not dropped' : 'wait for sendLastFragment()'
    throw codedError('UNODE_FRAGMENT_ORDER', `ws.${method}() must ${rule}`)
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

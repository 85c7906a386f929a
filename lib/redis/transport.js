'use strict'
// A broker on Redis: one channel for all messages, and a key that expires for each window of a rate limit.

const { createHash } = require('node:crypto')
const { Connection } = require('./connection')

/** One step, so that no key is left without an expiry. */
const COUNT = `local count, left = redis.call('INCR', KEYS[1]), redis.call('PTTL', KEYS[1])
if left < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) left = tonumber(ARGV[1]) end
return { count, left }`

/** @import { Transport, TransportHandlers } from '../core/broker/broker' */

/** @implements {Transport} */
class RedisTransport {
  /** The first is for commands. One that has subscribed takes none. @type {Connection[]} */
  #connections
  #prefix
  #channel

  /**
   * @param {typeof import('redis')} redis
   * @param {string} url
   * @param {string} prefix
   * @param {TransportHandlers} handlers
   */
  constructor(redis, url, prefix, { onMessage, onLost, onRefused, onUp }) {
    this.#prefix = prefix
    this.#channel = `${prefix}:messages`
    const handlers = { onLost, onRefused, onUp: () => this.#connections.every(({ isUp }) => isUp) && onUp() }
    this.#connections = [new Connection(redis, url, handlers)]
    if (onMessage) this.#connections.push(new Connection(redis, url, handlers, { channel: this.#channel, onMessage }))
    this.ready = Promise.all(this.#connections.map(({ firstAttempt }) => firstAttempt))
  }

  get isAway() {
    return this.#connections[0].isAway
  }

  /** @param {Buffer} message */
  send(message) {
    return this.#connections[0].call(['PUBLISH', this.#channel, message])
  }

  /**
   * @param {string} name
   * @param {string} key is hashed, since it may be long or secret
   * @param {number} window
   */
  async count(name, key, window) {
    const counter = `${this.#prefix}:rate:${name}:${createHash('sha256').update(key).digest('base64url').slice(0, 22)}`
    const [count, left] = await this.#connections[0].call(['EVAL', COUNT, '1', counter, String(window)])
    return { count, left }
  }

  close() {
    for (const connection of this.#connections) connection.close()
  }
}

module.exports = { RedisTransport }

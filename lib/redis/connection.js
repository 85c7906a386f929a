'use strict'
// One connection to Redis, which is made anew when it fails or falls silent.
//
// The client can reconnect by itself, but does not notice a server that takes writes and never answers.
// Silence is counted in ticks and not in time, so that a blocked event loop is not taken for it.

const { clearInterval, setInterval } = require('../core/timers')

const TICK = 500
const TICKS_TO_CONNECT = 10
const TICKS_TO_ANSWER = 4

/** @typedef {import('redis').RedisClientType<any, any, any, 2>} Client */

class Connection {
  isUp = false
  /** It has failed, and is not up again. */
  isAway = false
  /** @type {Client | null} */
  #client = null
  #silentTicks = 0
  #endFirstAttempt = () => {}
  #redis
  #url
  #handlers
  #subscription
  #timer

  /**
   * @param {typeof import('redis')} redis
   * @param {string} url
   * @param {Omit<import('../core/broker/broker').TransportHandlers, 'onMessage'>} handlers
   * @param {{ channel: string, onMessage: (message: Buffer) => void }} [subscription]
   */
  constructor(redis, url, handlers, subscription) {
    this.#redis = redis
    this.#url = url
    this.#handlers = handlers
    this.#subscription = subscription
    /** @type {Promise<void>} */
    this.firstAttempt = new Promise((resolve) => {
      this.#endFirstAttempt = resolve
    })
    this.#timer = setInterval(this.#tick, TICK).unref()
    this.#open()
  }

  /**
   * Commands go out in the order of the calls. None is kept for a later connection.
   * @param {(string | Buffer)[]} command
   * @returns {Promise<any>}
   */
  async call(command) {
    await this.firstAttempt
    if (!this.#client || !this.isUp) throw new Error('Redis is away')
    try {
      const reply = await this.#client.sendCommand(command)
      this.#silentTicks = 0
      return reply
    } catch (error) {
      if (!(error instanceof this.#redis.ErrorReply)) throw error
      this.#silentTicks = 0
      this.#handlers.onRefused(error)
      throw error
    }
  }

  close() {
    clearInterval(this.#timer)
    this.#discard()
  }

  async #open() {
    /** @type {Client} */
    const client = this.#redis.createClient({
      url: this.#url,
      RESP: 2,
      socket: { reconnectStrategy: false },
      // It would cost a timer for each command.
      commandOptions: { timeout: undefined },
      disableClientInfo: true,
    })
    this.#client = client
    this.#silentTicks = 0
    client.on('error', (error) => this.#fail(client, error)).unref()
    try {
      await client.connect()
      if (this.#subscription) await client.subscribe(this.#subscription.channel, this.#hear, true)
      else await client.ping()
    } catch (error) {
      return this.#fail(client, /** @type {Error} */ (error))
    }
    // It was given up meanwhile, and some releases of the client connect all the same.
    if (this.#client !== client) return destroy(client)
    this.#silentTicks = 0
    this.isUp = true
    this.isAway = false
    this.#endFirstAttempt()
    this.#handlers.onUp()
  }

  /** @param {Buffer} message */
  #hear = (message) => {
    this.#silentTicks = 0
    this.#subscription?.onMessage(message)
  }

  #tick = () => {
    if (this.#client === null) return void this.#open()
    if (++this.#silentTicks > (this.isUp ? TICKS_TO_ANSWER : TICKS_TO_CONNECT)) {
      this.#fail(this.#client, new Error('it does not answer'))
    } else if (this.isUp && this.#silentTicks === 2) this.call(['PING']).catch(() => {})
  }

  /**
   * @param {Client} client
   * @param {Error} cause
   */
  #fail(client, cause) {
    if (this.#client !== client) return
    this.#discard()
    this.#handlers.onLost(cause)
  }

  #discard() {
    const client = this.#client
    this.#client = null
    this.isUp = false
    this.isAway = true
    this.#endFirstAttempt()
    if (client) destroy(client)
  }
}

/** @param {Client} client */
function destroy(client) {
  if (client.isOpen) client.destroy()
}

module.exports = { Connection }

'use strict'
// One thread's link from a listening server to the other instances.
//
// Every thread sends for itself, which keeps its publications in order. Only the main thread receives,
// and the engine takes a publication from there to all threads. Nothing waits for a broker that is away.

const native = require('../../native')
const { codedError, messageOf } = require('../errors')
const { clearTimeout, setImmediate, setTimeout } = require('../timers')
const { flagsOf } = require('../websocket/data')
const { kConnect } = require('./broker')
const { Flag, Kind, SENDER_SIZE, packMessage, packRecord, readMessage } = require('./messages')

/** The records of one turn of the event loop travel as one message, up to this size. */
const MESSAGE_SIZE = 64 * 1024
/** With this many bytes that the broker has not confirmed, records are dropped. */
const MAX_UNCONFIRMED = 32 * 1024 * 1024
/** With this many counts waiting for the broker, requests are counted locally. */
const MAX_COUNTS = 10_000
/** How long a closing server waits for what it has sent. */
const CLOSE_PATIENCE = 1000
/** How long a worker leaves an outage for the main thread to log. */
const WORKER_SILENCE = 5000

/**
 * What the threads of one listening server share.
 * @typedef {object} Instance
 * @property {Uint8Array} id
 * @property {Int32Array} isAway its only element is 1 while the main thread has lost the broker
 */

/** @returns {Instance} */
const createInstance = () => ({
  id: require('node:crypto').getRandomValues(new Uint8Array(SENDER_SIZE)),
  isAway: new Int32Array(new SharedArrayBuffer(4)),
})

class BrokerLink {
  /** @type {Buffer[]} */
  #batch = []
  #batchSize = 0
  #batchPurges = false
  #unconfirmed = 0
  /** @type {Promise<unknown>} */
  #lastSent = Promise.resolve()
  #counts = 0
  /** A purge may not have reached the others. */
  #owesPurge = false
  /** @type {number | null} */
  #lostAt = null
  /** The kinds of trouble that are logged, and not again until they have passed. @type {Set<string>} */
  #logged = new Set()
  #name
  #server
  #transport

  /**
   * @param {import('./broker').Broker} broker
   * @param {{ attachment: number, instance: Instance, isPrimary: boolean, report: (error: Error) => void }} server
   */
  constructor(broker, server) {
    this.#name = broker.name
    this.#server = server
    this.#transport = broker[kConnect]({
      onMessage: server.isPrimary ? this.#receive : null,
      onLost: this.#onLost,
      onUp: this.#onUp,
      onRefused: (cause) => this.#log('refused', 'has refused a command, so this instance goes on alone', cause),
    })
    this.ready = this.#transport.ready
  }

  /**
   * Queues a record for the other instances. False if it is lost.
   * @param {number} kind
   * @param {number} flags
   * @param {string | Uint8Array} name
   * @param {string | Uint8Array} data
   */
  send(kind, flags, name, data) {
    if (this.#transport.isAway) return false
    if (this.#unconfirmed >= MAX_UNCONFIRMED) {
      this.#log('behind', 'is too far behind, so publications reach only this instance')
      return false
    }
    const record = packRecord(kind, flags, name, data)
    if (this.#batch.push(record) === 1) setImmediate(this.#flush)
    this.#batchSize += record.length
    this.#unconfirmed += record.length
    if (this.#batchSize >= MESSAGE_SIZE) this.#flush()
    return true
  }

  /**
   * @param {string | Uint8Array} topic
   * @param {string | Uint8Array} data
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  publish(topic, data, isBinary, compress) {
    return this.send(Kind.PUBLICATION, (isBinary ? Flag.BINARY : 0) | (compress ? Flag.COMPRESS : 0), topic, data)
  }

  /** @param {import('../content/cache').Purge} what */
  purge({ path = '', tag = '' }) {
    if (this.send(Kind.PURGE, 0, path, tag)) this.#batchPurges = true
    else this.#owesPurge = true
  }

  /**
   * As `countRequest`, over all instances.
   * @param {import('../server/rate-limits').Limiter} limiter
   * @param {string} key
   * @param {number} localWait stands if the broker does not answer
   */
  count({ name, limit, window }, key, localWait) {
    if (this.#transport.isAway || this.#counts >= MAX_COUNTS) return localWait
    this.#counts++
    return this.#transport
      .count(name, key, window)
      .then(
        ({ count, left }) => (count > limit ? Math.max(left, 1) : 0),
        () => localWait,
      )
      .finally(() => this.#counts--)
  }

  async close() {
    this.#flush()
    await new Promise((resolve) => {
      const deadline = setTimeout(resolve, CLOSE_PATIENCE)
      this.#lastSent.then(() => resolve(clearTimeout(deadline)))
    })
    this.#transport.close()
  }

  #flush = () => {
    const size = this.#batchSize
    if (size === 0) return
    this.#batchSize = 0
    const settle = () => {
      this.#unconfirmed -= size
      if (this.#unconfirmed === 0) this.#logged.delete('behind')
    }
    const purges = this.#batchPurges
    this.#batchPurges = false
    const message = packMessage(this.#server.instance.id, this.#batch.splice(0))
    this.#lastSent = this.#transport.send(message).then(
      () => {
        settle()
        this.#repeatLostPurges()
      },
      () => {
        settle()
        this.#owesPurge ||= purges
      },
    )
  }

  /** They are not kept, so one purge of everything stands for them. */
  #repeatLostPurges() {
    if (!this.#owesPurge) return
    this.#owesPurge = false
    this.purge({})
  }

  /** @param {Buffer} message */
  #receive = (message) => {
    try {
      for (const record of readMessage(message, this.#server.instance.id)) this.#apply(record)
    } catch (cause) {
      this.#log('unreadable', 'has passed on a message that is skipped', cause)
    }
  }

  /** @param {import('./messages').BrokerRecord} record */
  #apply({ kind, flags, name, data }) {
    const { attachment } = this.#server
    if (kind === Kind.PUBLICATION) {
      native.websocketPublish(attachment, 0, name, data, flagsOf(flags & Flag.BINARY, flags & Flag.COMPRESS))
    } else if (kind === Kind.PURGE) native.purge(attachment, String(name) || undefined, String(data) || undefined)
  }

  /** @param {Error} cause */
  #onLost = (cause) => {
    const { instance, isPrimary } = this.#server
    const now = performance.now()
    if (isPrimary) Atomics.store(instance.isAway, 0, 1)
    if (this.#lostAt === null || Atomics.load(instance.isAway, 0) === 1) this.#lostAt = now
    if (!isPrimary && now - this.#lostAt < WORKER_SILENCE) return
    this.#log('away', 'is away, so publications and rate limits are local until it is back', cause)
  }

  #onUp = () => {
    if (this.#server.isPrimary) Atomics.store(this.#server.instance.isAway, 0, 0)
    // The purges of the others have passed it by.
    if (this.#server.isPrimary && this.#lostAt !== null) native.purge(this.#server.attachment)
    this.#lostAt = null
    this.#logged.clear()
    this.#repeatLostPurges()
  }

  /**
   * @param {string} kind
   * @param {string} what
   * @param {unknown} [cause]
   */
  #log(kind, what, cause) {
    if (this.#logged.has(kind)) return
    this.#logged.add(kind)
    const message = `${this.#name} ${what}${cause ? `: ${messageOf(cause) || Object(cause).code}` : ''}`
    this.#server.report(codedError('UNODE_BROKER_FAILED', message, cause ? { cause } : {}))
  }
}

module.exports = { BrokerLink, createInstance }

'use strict'
// The value of the option `broker`, and what it must give the core.

const kConnect = Symbol('connect')

/**
 * One thread's connections to a broker. They heal by themselves, and keep no event loop alive.
 * @typedef {object} Transport
 * @property {Promise<unknown>} ready settles once the first attempt to connect has, and never rejects
 * @property {boolean} isAway nothing can be sent now
 * @property {(message: Buffer) => Promise<unknown>} send to every instance, this one included, in the order of the calls
 * @property {(name: string, key: string, window: number) => Promise<{ count: number, left: number }>} count
 * @property {() => void} close
 *
 * @typedef {object} TransportHandlers
 * @property {((message: Buffer) => void) | null} onMessage null on a thread that only sends
 * @property {(cause: Error) => void} onLost for each connection or attempt that fails
 * @property {() => void} onUp every connection is there, for the first time or again
 * @property {(cause: Error) => void} onRefused the broker is there, but has answered with an error
 */

class Broker {
  /**
   * @param {string} name for the log, so without a password
   * @param {(handlers: TransportHandlers) => Transport} connect
   */
  constructor(name, connect) {
    this.name = name
    this[kConnect] = connect
  }
}

/** @type {import('../options').Rule} */
const brokerRule = { expects: 'what redisBroker() gives', accepts: (value) => value instanceof Broker }

module.exports = { Broker, brokerRule, kConnect }

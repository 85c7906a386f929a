'use strict'
// One spell of listening, on one thread: from joining the engine's server until that has drained.

const { clearInterval, setInterval } = require('node:timers')
const native = require('../../native')
const { traced } = require('../exchange/diagnostics')
const { Lane } = require('../exchange/event-queue')

const LONGEST_TIMER = 2 ** 31 - 1

/** @type {Set<Lane>} */
const liveLanes = new Set()

/** A reply that was given before `process.exit()` is still written. */
function settleLanes() {
  for (const lane of liveLanes) native.settle(lane.seat)
}

class Run {
  /**
   * @param {number} id the engine's number for the server
   * @param {boolean} isOwner
   * @param {import('./index').Front} front
   */
  constructor(id, isOwner, { onRequest, onConnection, onRefusal, routeOf }) {
    let onDrained = () => {}
    /** @type {Promise<void>} */
    const emptied = new Promise((resolve) => {
      onDrained = resolve
    })
    /** @type {Lane} */
    this.lane = new Lane(id, isOwner, {
      onRequest: traced(onRequest, routeOf),
      onConnection: (handle, facts, secure) => onConnection?.(this.lane, handle, facts, secure),
      onRefusal,
      onDrained,
    })
    /** Keeps the thread alive, which the doorbell does not. */
    this.anchor = setInterval(() => {}, LONGEST_TIMER)
    this.drained = emptied.then(() => this.#leave())
    if (liveLanes.size === 0) process.on('exit', settleLanes)
    liveLanes.add(this.lane)
  }

  #leave() {
    clearInterval(this.anchor)
    this.lane.leave()
    liveLanes.delete(this.lane)
    if (liveLanes.size === 0) process.off('exit', settleLanes)
  }
}

module.exports = { Run, LONGEST_TIMER }

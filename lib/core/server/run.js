'use strict'
// One spell of listening, on one thread: from joining the engine's server until that has drained.

const native = require('../../native')
const { brokerLinks } = require('../broker/links')
const { codedError } = require('../errors')
const { admitting } = require('../exchange/admission')
const { traced } = require('../exchange/diagnostics')
const { EventQueue } = require('../exchange/event-queue')
const { joinMonitor } = require('../monitor')
const { LONGEST_TIMER, clearInterval, setInterval } = require('../timers')

/** @type {Set<EventQueue>} */
const liveQueues = new Set()

/** A reply that was given before `process.exit()` is still written. */
function settleAll() {
  for (const queue of liveQueues) native.settle(queue.attachment)
}

class Run {
  /**
   * @param {number} id the engine's number for the server
   * @param {boolean} isOwner
   * @param {import('./index').Front} front
   * @param {(error: unknown) => void} report
   * @param {(attachment: number, lookup: number, facts: string) => void} onServerName
   * @param {Set<import('../monitor').Collector>} collectors
   */
  constructor(
    id,
    isOwner,
    { onRequest, onConnection, onRefusal, onReleased, routeOf },
    report,
    onServerName,
    collectors,
  ) {
    let onDrained = () => {}
    /** @type {Promise<void>} */
    const emptied = new Promise((resolve) => {
      onDrained = resolve
    })
    /** @type {EventQueue} */
    this.queue = new EventQueue(id, isOwner, {
      onRequest: admitting(traced(onRequest, routeOf)),
      onConnection: (handle, facts, bits) => onConnection?.(this.queue, handle, facts, bits),
      onRefusal,
      onServerName: (lookup, facts) => onServerName(this.queue.attachment, lookup, facts),
      onReleased: (lookup, input) => {
        const descriptor = native.takeReleased(this.queue.attachment, lookup)
        if (descriptor !== null) onReleased?.(descriptor, input)
      },
      onFault: (message) => report(codedError('UNODE_ENGINE_FAULT', message)),
      onDrained,
    })
    this.monitor = joinMonitor(this.queue.attachment, { collectors, report })
    /** Keeps the thread alive, which the doorbell does not. */
    this.anchor = setInterval(() => {}, LONGEST_TIMER)
    this.drained = emptied.then(() => this.#leave())
    if (liveQueues.size === 0) process.on('exit', settleAll)
    liveQueues.add(this.queue)
  }

  #leave() {
    clearInterval(this.anchor)
    this.monitor?.leave()
    this.queue.leave()
    liveQueues.delete(this.queue)
    if (liveQueues.size === 0) process.off('exit', settleAll)
    return brokerLinks.get(this.queue)?.close()
  }
}

module.exports = { Run }

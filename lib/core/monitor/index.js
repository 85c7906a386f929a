'use strict'
// This thread's side of the monitors: it answers their pings, and gives them what `collectMetrics` collects.
// A thread has one watch for each monitor, however many of its servers share that.

const { threadId } = require('node:worker_threads')
const native = require('../../native')
const { codedError } = require('../errors')
const { memoize } = require('../memo')
const { describe, listenError } = require('../server/endpoint')
const { workerSetup } = require('../threads/identity')

const DEFAULT_HOST = '127.0.0.1'
const DEFAULT_STALL_TIMEOUT = 30_000

/**
 * @typedef {() => string | PromiseLike<string>} Collector
 *
 * @typedef {object} Member a server, as its thread's watch sees it
 * @property {Set<Collector>} collectors
 * @property {(error: unknown) => void} report
 */

/** By the monitor's URL. @type {Map<string, Watch>} */
const watches = new Map()
/** Lets a front end skip the search for a route's pattern. */
const metering = { isOn: false }

class Watch {
  /** By attachment. @type {Map<number, Member>} */
  members = new Map()
  /** @type {import('./collection').Collection | null} */
  #collection = null
  #label

  /** @param {number} attachment of a server that has a monitor */
  constructor(attachment) {
    const started = native.startWatch(attachment, threadId, workerSetup?.number ?? 0, this.#answer)
    this.handle = started?.watch ?? 0
    this.#label = started?.label ?? 0
  }

  #answer = () => {
    const ping = native.answerPing(this.handle)
    for (const id of ping?.stuckWorkers ?? []) {
      const reason = codedError('UNODE_WORKER_STUCK', "its event loop was stuck for the monitor's stallTimeout")
      require('../threads/worker-group').replaceWorker(id, reason)
    }
    if (!ping?.wantsMetrics) return
    this.#collection ??= new (require('./collection').Collection)(this.#label, (families) =>
      native.giveMetrics(this.handle, families),
    )
    this.#collection.run([...this.members.values()])
  }
}

/**
 * For `bind` to take. Throws an error shaped like Node's own for a failed `listen`.
 * @param {import('../../../types/engine').MonitorOptions} options
 */
function openMonitor({ port, host = DEFAULT_HOST, stallTimeout = DEFAULT_STALL_TIMEOUT }) {
  try {
    return native.openMonitor(host, port, stallTimeout)
  } catch (failure) {
    const error = listenError(failure, { host, port })
    error.message += ', for the option "monitor"'
    throw error
  }
}

/**
 * Puts this thread under the watch of a server's monitor. `null` if the server has none.
 * @param {number} attachment
 * @param {Member} member
 */
function joinMonitor(attachment, member) {
  const bound = native.monitorAddress(attachment)
  if (bound === null) return null
  const { port, host, url } = describe({ id: 0, ...bound }, undefined, 'http')
  const watch = watches.get(url) ?? new Watch(attachment)
  watches.set(url, watch)
  watch.members.set(attachment, member)
  metering.isOn = true
  const noteCollectors = () => member.collectors.size > 0 && native.expectMetrics(watch.handle)
  noteCollectors()
  return {
    address: { port, host, url },
    noteCollectors,
    leave() {
      watch.members.delete(attachment)
      if (watch.members.size > 0) return
      native.endWatch(watch.handle)
      watches.delete(url)
      metering.isOn = watches.size > 0
    },
  }
}

function countWorkerRestart() {
  for (const { handle } of watches.values()) native.countWorkerRestart(handle)
}

const routeLabelOf = memoize((pattern) => native.routeLabel(pattern))

/**
 * Names a request's route in the metrics, where the engine did not match it. Call it before the reply.
 * @param {import('../exchange/exchange').Exchange} exchange
 * @param {string} pattern the program's own text, never the client's
 */
function labelRoute(exchange, pattern) {
  if (metering.isOn) native.labelRoute(exchange.queue.attachment, exchange.handle, routeLabelOf(pattern))
}

module.exports = { metering, openMonitor, joinMonitor, countWorkerRestart, labelRoute }

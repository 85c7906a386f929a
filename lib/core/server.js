'use strict'
// One server, from `listen` to the end of `close`, under every front end.

const { clearInterval, clearTimeout, setInterval, setTimeout } = require('node:timers')
const native = require('../native')
const { bind, describe, lookUp, needsLookup } = require('./endpoint')
const { codedError } = require('./errors')
const { Lane } = require('./lane')

const LONGEST_TIMER = 2 ** 31 - 1

/**
 * @typedef {import('./endpoint').Endpoint} Endpoint
 * @typedef {import('./endpoint').Address} Address
 *
 * @typedef {object} Front what a front end gives its server
 * @property {(exchange: import('./exchange').Exchange) => void} onRequest
 * @property {(lane: Lane, handle: number, facts: string, secure: boolean) => void} [onConnection]
 *   `lane.watch(handle, …)` then hears the connection close
 * @property {import('../native/binding').RouteTable} [routes]
 * @property {boolean} [requireHost]
 * @property {boolean} [titleCaseHeaders]
 *
 * @typedef {object} Run one spell of listening; a closed server may listen again while the last drains
 * @property {Lane} lane
 * @property {NodeJS.Timeout} anchor keeps the process alive, which the doorbell does not
 * @property {Promise<void>} drained
 */

/** @type {Set<Lane>} */
const liveLanes = new Set()

/** A reply that was given before `process.exit()` is still written. */
function settleLanes() {
  for (const lane of liveLanes) native.settle(lane.seat)
}

class Server {
  /** @type {Address | null} */
  address = null
  /** @type {Run | null} */
  #current = null
  /** @type {Set<Run>} */
  #runs = new Set()
  /** @type {Promise<unknown> | null} */
  #lookup = null
  #keepsAlive = true
  #front

  /**
   * @param {import('./options').Settings} settings
   * @param {Front} front
   */
  constructor(settings, front) {
    this.settings = settings
    this.#front = front
  }

  /**
   * Unless a host name must be looked up, `address` is set before this returns.
   * @param {Endpoint} endpoint
   * @returns {Promise<Address>}
   */
  async listen(endpoint) {
    if (this.#current || this.#lookup) throw codedError('UNODE_ALREADY_LISTENING', 'The server is already listening')
    if (!needsLookup(endpoint)) return this.#start(endpoint)
    const lookup = lookUp(endpoint).finally(() => {
      this.#lookup = null
    })
    const started = lookup.then((found) => this.#start(found))
    this.#lookup = started.catch(() => {})
    return started
  }

  /** @param {Endpoint} endpoint */
  #start(endpoint) {
    const { settings } = this
    const { onRequest, onConnection, routes, requireHost = true, titleCaseHeaders = false } = this.#front
    const options = { ...settings, requireHost, titleCaseHeaders, connectionEvents: onConnection !== undefined }
    const bound = bind({ ...endpoint, reusePort: endpoint.reusePort || settings.reusePort }, options, routes)

    let onDrained = () => {}
    /** @type {Promise<void>} */
    const emptied = new Promise((resolve) => {
      onDrained = resolve
    })
    /** @type {Lane} */
    const lane = new Lane(bound.id, true, {
      onRequest,
      onConnection: (handle, facts, secure) => onConnection?.(lane, handle, facts, secure),
      onDrained,
    })
    /** @type {Run} */
    const run = { lane, anchor: setInterval(() => {}, LONGEST_TIMER), drained: emptied.then(() => this.#finish(run)) }
    if (!this.#keepsAlive) run.anchor.unref()
    if (liveLanes.size === 0) process.on('exit', settleLanes)
    liveLanes.add(lane)
    this.#runs.add(run)
    this.#current = run

    native.setLimits(lane.seat, settings)
    native.accept(lane.seat)
    this.address = describe(bound, endpoint.path, 'http')
    return this.address
  }

  /** @param {Run} run */
  #finish(run) {
    clearInterval(run.anchor)
    run.lane.leave()
    this.#runs.delete(run)
    liveLanes.delete(run.lane)
    if (liveLanes.size === 0) process.off('exit', settleLanes)
  }

  /**
   * Frees the port, and resolves once the last connection has closed.
   * @param {number} [timeout] after which the connections that remain are destroyed; without it they are waited for
   */
  async close(timeout = Infinity) {
    if (this.#lookup) await this.#lookup
    if (this.#current) native.close(this.#current.lane.seat)
    this.#current = this.address = null
    const runs = [...this.#runs]
    for (const { anchor } of runs) anchor.ref()
    const destroy = () => {
      for (const { lane } of runs) native.destroyConnections(lane.seat, false)
    }
    const deadline = setTimeout(destroy, Math.min(timeout, LONGEST_TIMER))
    await Promise.all(runs.map((run) => run.drained))
    clearTimeout(deadline)
  }

  /** @param {{ onlyIdle?: boolean }} [options] */
  destroyConnections({ onlyIdle = false } = {}) {
    for (const { lane } of this.#runs) native.destroyConnections(lane.seat, onlyIdle)
  }

  /** @param {import('../native/binding').LimitOptions} limits zero lifts a limit */
  setLimits(limits) {
    Object.assign(this.settings, limits)
    for (const { lane } of this.#runs) native.setLimits(lane.seat, limits)
  }

  /** @param {boolean} keepsAlive whether listening keeps the process alive */
  setKeepsAlive(keepsAlive) {
    this.#keepsAlive = keepsAlive
    if (keepsAlive) this.#current?.anchor.ref()
    else this.#current?.anchor.unref()
  }

  /** The engine's counts, over all threads. */
  stats() {
    const latest = [...this.#runs].at(-1)
    const none = { connections: 0, pending: 0, inFlight: 0, handles: 0, aborted: 0, byClass: [0, 0, 0, 0, 0] }
    return (latest && native.stats(latest.lane.seat)) ?? none
  }
}

module.exports = { Server }

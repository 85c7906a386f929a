'use strict'
// One server, from `listen` to the end of `close`, under every front end and on every thread.

const native = require('../../native')
const { brokerLinks } = require('../broker/links')
const { joinCluster } = require('./cluster')
const { cacheSettings, cacheStats, checkPurge } = require('../content/cache')
const { compressionSettings } = require('../content/compression')
const { bind, describe, lookUp, needsLookup } = require('./endpoint')
const { codedError, invalidArgument, messageOf } = require('../errors')
const { trustedPeers } = require('../exchange/proxy-trust')
const { openMonitor } = require('../monitor')
const { HAS_LIBUV } = require('../runtime')
const { Run } = require('./run')
const { LONGEST_TIMER, clearTimeout, setTimeout } = require('../timers')
const { isPrimary, identify } = require('../threads/identity')
const { WorkerGroup, checkEntry } = require('../threads/worker-group')
const { checkTransports, renewTls } = require('../tls/options')
const NO_STATS = {
  connections: 0,
  pending: 0,
  inFlight: 0,
  handles: 0,
  aborted: 0,
  byClass: [0, 0, 0, 0, 0],
  jsTurns: 0,
  ioTurns: 0,
}

/**
 * @typedef {import('./endpoint').Endpoint} Endpoint
 * @typedef {import('./endpoint').Address} Address
 * @typedef {import('../exchange/exchange').Exchange} Exchange
 * @typedef {import('../broker/link').Instance} Instance
 *
 * @typedef {object} Front what a front end gives its server
 * @property {(exchange: Exchange) => void} onRequest
 * @property {(queue: import('../exchange/event-queue').EventQueue, handle: number, facts: string, bits: number) => void} [onConnection]
 *   `bits` are of `Opened`. `queue.watch(handle, …)` then hears the connection close
 * @property {(refusal: number, facts: string) => void} [onRefusal] with `nodeCompat`: a client was turned away, for one of `Refusal`
 * @property {(lookup: import('../tls/name-lookup').NameLookup) => void} [onServerName] in place of `lookup.run()`
 * @property {(descriptor: number, input: Buffer) => void} [onReleased] with `nodeCompat`: it now owns a client whose
 *   handshake the engine cannot make, and `input` has been read from it
 * @property {(timeout: number, isShutdown: boolean) => unknown} [close] its own way of closing, which must call the
 *   server's. It is called when another thread has closed the server, or the cluster has disconnected the process
 * @property {() => void} [onJoin] in a worker, which also joins by itself when the main thread listens again
 * @property {(error: unknown) => void} [report] logs the engine's faults, and the death of a worker thread
 * @property {import('../../native/binding').RouteTable} [routes]
 * @property {() => string[]} [listRoutes] a line for each route of the table, which all threads must agree on
 * @property {(exchange: Exchange) => string | undefined} [routeOf] the matched pattern, for diagnostics
 * @property {{ isEmpty: boolean, run: () => Promise<void> }} [closeHooks] a worker thread is kept until they have run
 * @property {boolean} [isPrivate] it is this thread's alone: no other thread or process has a counterpart of it
 * @property {boolean} [requireHost]
 * @property {boolean} [nodeCompat] keeps heads as they are spelt, and lets a `RawConnection` use HTTP/1 connections
 */

class Server {
  /** False in a worker thread, where a front end must not call its `listen` callback. */
  isPrimary = isPrimary
  /** @type {Address | null} */
  address = null
  /** Installed while listening. When it runs here, it runs in the workers too. @type {import('./shutdown').Shutdown | null} */
  shutdown = null
  /** @type {Run | null} */
  #current = null
  /** A closed server may listen again while its last run drains. @type {Set<Run>} */
  #runs = new Set()
  /** Ends the current run's part in threads and cluster. @type {((timeout: number) => Promise<void>) | null} */
  #closeWorkers = null
  /** @type {Promise<unknown> | null} */
  #starting = null
  /** @type {Set<Promise<unknown>>} */
  #closings = new Set()
  /** @type {import('../threads/worker-server').WorkerServer | null} */
  #workerServer = null
  /** @type {Set<import('../monitor').Collector>} */
  #collectors = new Set()
  #keepsAlive = true
  #front
  #identity

  /**
   * @param {import('../options').Settings} settings
   * @param {Front} front
   */
  constructor(settings, front) {
    checkTransports(settings)
    this.settings = settings
    this.#front = front
    this.isPrimary ||= front.isPrivate === true
    this.#identity = front.isPrivate ? { key: '', rank: 0, entry: undefined } : identify(settings)
  }

  /**
   * Resolves once every thread is ready. `address` is set before this returns, unless a host name must
   * be looked up, the last run's workers have yet to end, or this is a worker ahead of the main thread.
   * @param {Endpoint} endpoint
   * @returns {Promise<Address>}
   */
  async listen(endpoint) {
    if (this.address || this.#starting) throw codedError('UNODE_ALREADY_LISTENING', 'The server is already listening')
    if (!this.isPrimary) return this.#follow()
    checkEntry(this.settings, this.#identity)
    const hasOldWorkers = this.settings.threads > 1 && this.#closings.size > 0
    const started = hasOldWorkers || needsLookup(endpoint) ? this.#startLater(endpoint) : this.#start(endpoint)
    if (!(started instanceof Promise)) return started
    const settled = started.finally(() => {
      this.#starting = null
    })
    this.#starting = settled.catch(() => {})
    return settled
  }

  /** @param {Endpoint} endpoint */
  async #startLater(endpoint) {
    if (this.settings.threads > 1) await Promise.allSettled(this.#closings)
    return this.#start(needsLookup(endpoint) ? await lookUp(endpoint) : endpoint)
  }

  /** @param {Endpoint} endpoint */
  #start(endpoint) {
    const { settings } = this
    const { onConnection, routes, requireHost = true, nodeCompat = false } = this.#front
    const compression = compressionSettings(settings.compression)
    const options = {
      ...settings,
      inlineIo: settings.inlineIo && HAS_LIBUV,
      compression,
      cache: cacheSettings(settings.cache),
      proxies: settings.proxyProtocol ? trustedPeers(settings.proxyProtocol) : undefined,
      requireHost,
      nodeCompat,
      connectionEvents: onConnection !== undefined,
    }
    const monitor = settings.monitor ? openMonitor(settings.monitor) : undefined
    const bound = bind({ ...endpoint, reusePort: endpoint.reusePort || settings.reusePort }, options, routes, monitor)
    const instance = settings.broker && require('../broker/link').createInstance()
    const run = this.#join(bound.id, instance)
    native.setLimits(run.queue.attachment, settings)
    this.address = describe(bound, endpoint.path, settings.tls ? 'https' : 'http')
    this.shutdown?.install()
    return this.#startWorkers(run, bound.id, this.address, endpoint.isForeign, instance)
  }

  /**
   * Accepts connections once the workers, if any, have joined, and the broker has been tried. Until then clients
   * wait in the backlog.
   * @param {Run} run
   * @param {number} id
   * @param {Address} address
   * @param {boolean} [isForeign]
   * @param {Instance} [instance]
   */
  #startWorkers(run, id, address, isForeign, instance) {
    if (this.#front.isPrivate) {
      this.#closeWorkers = () => run.drained
      native.accept(run.queue.attachment)
      return address
    }
    const { threads, startupTimeout } = this.settings
    const workers = new WorkerGroup(this.#identity, {
      id,
      instance,
      address,
      threads,
      isOpen: true,
      routes: this.#listRoutes(),
    })
    let leaveCluster = () => {}
    this.#closeWorkers = async (timeout) => {
      leaveCluster()
      const shutdown = this.shutdown?.isRunning ? this.shutdown : null
      if (await workers.close(run.drained, timeout, shutdown !== null, this.#front.closeHooks?.isEmpty === false))
        return
      shutdown?.fail(codedError('UNODE_WORKER_FAILED', 'A worker thread did not complete its shutdown'))
    }
    const accept = () => {
      native.accept(run.queue.attachment)
      if (!isForeign) leaveCluster = joinCluster(address, () => this.#closeFront())
      return address
    }
    if (threads === 1 && !instance) return accept()
    return workers
      .start({ report: this.#report, close: this.#closeFront }, startupTimeout)
      .then(() => brokerLinks.get(run.queue)?.ready)
      .then(accept, async (error) => {
        await this.#end(0)
        throw error
      })
  }

  #follow() {
    const { WorkerServer } = require('../threads/worker-server')
    this.#workerServer = new WorkerServer(this.#identity, {
      routes: this.#listRoutes(),
      setAddress: (address) => {
        this.address = address
      },
      join: (id, instance) => {
        try {
          this.#join(id, instance)
          this.#front.onJoin?.()
          return true
        } catch (error) {
          if (messageOf(error) === 'the server has closed') return false
          throw error
        }
      },
      close: async (timeout, isShutdown, askedHere) => {
        // The server may have drained before this thread joined it; this has it say so again.
        if (this.#current) native.close(this.#current.queue.attachment)
        this.#current = this.address = null
        if (isShutdown && this.shutdown) return this.shutdown.run()
        await (askedHere ? this.close() : this.#closeFront(timeout))
        await this.#front.closeHooks?.run().catch(this.#report)
        return true
      },
    })
    return this.#workerServer.address
  }

  /**
   * @param {number} id
   * @param {Instance} [instance]
   */
  #join(id, instance) {
    const run = new Run(id, this.isPrimary, this.#front, this.#report, this.#onServerName, this.#collectors)
    if (this.settings.broker && instance) {
      const server = { attachment: run.queue.attachment, instance, isPrimary: this.isPrimary, report: this.#report }
      brokerLinks.set(run.queue, new (require('../broker/link').BrokerLink)(this.settings.broker, server))
    }
    this.#current = run
    this.#runs.add(run)
    run.drained.then(() => this.#runs.delete(run))
    this.setKeepsAlive(this.#keepsAlive)
    return run
  }

  /** @type {(attachment: number, lookup: number, facts: string) => void} */
  #onServerName = (attachment, number, facts) => {
    const { NameLookup } = require('../tls/name-lookup')
    const lookup = new NameLookup(attachment, number, facts, this.settings.tls ?? {}, this.#report)
    if (this.#front.onServerName) this.#front.onServerName(lookup)
    else lookup.run()
  }

  #listRoutes() {
    if (isPrimary && this.settings.threads === 1) return []
    // A worker connects by its own option, so the threads must agree on that too.
    return [...(this.#front.listRoutes?.() ?? []), ...(this.settings.broker ? ['the option "broker"'] : [])]
  }

  /**
   * Serves a connected socket, whose descriptor the caller may then close. False if it cannot.
   * @param {number} descriptor
   */
  adopt(descriptor) {
    return this.#current !== null && native.adoptSocket(this.#current.queue.attachment, descriptor)
  }

  /** For a front end to call before it adds a route to the engine's table. */
  checkRoutesOpen() {
    const isShared = this.settings.threads > 1 ? this.address || this.#starting : !isPrimary && this.#current
    if (isShared) throw codedError('UNODE_ROUTES_SEALED', 'With several threads, add every route before listen()')
  }

  /**
   * Frees the port, and resolves once the last connection has closed. On any thread, it closes the server on all.
   * @param {number} [timeout] after which the connections that remain are destroyed; without it they are waited for
   */
  async close(timeout = Infinity) {
    if (this.isPrimary) {
      if (this.#starting) await this.#starting
      return this.#end(timeout)
    }
    this.address = null
    await this.#workerServer?.askToClose(timeout, this.shutdown?.isRunning === true)
    await Promise.all([...this.#runs].map((run) => run.drained))
  }

  /** @param {number} timeout */
  async #end(timeout) {
    if (this.#current && this.#closeWorkers) {
      native.close(this.#current.queue.attachment)
      const closing = this.#closeWorkers(timeout).finally(() => this.#closings.delete(closing))
      this.#closings.add(closing)
    }
    this.#current = this.address = this.#closeWorkers = null
    const runs = [...this.#runs]
    for (const { anchor } of runs) anchor.ref()
    const destroy = () => {
      for (const { queue } of runs) native.destroyConnections(queue.attachment, false, false)
    }
    const deadline = setTimeout(destroy, Math.min(timeout, LONGEST_TIMER))
    try {
      await Promise.all(this.#closings)
    } finally {
      clearTimeout(deadline)
      if (!this.address) this.shutdown?.uninstall()
    }
  }

  #closeFront = async (timeout = Infinity, isShutdown = false) => {
    try {
      await (this.#front.close ? this.#front.close(timeout, isShutdown) : this.close(timeout))
    } catch (error) {
      this.#report(error)
    }
  }

  /** @param {unknown} error */
  #report = (error) => (this.#front.report ?? console.error)(error)

  /**
   * On every thread. As in Node, it spares the sockets that an upgrade has handed over.
   * @param {{ onlyIdle?: boolean }} [options]
   */
  destroyConnections({ onlyIdle = false } = {}) {
    for (const { queue } of this.#runs) native.destroyConnections(queue.attachment, onlyIdle, true)
  }

  /** @param {import('../../native/binding').LimitOptions} limits zero lifts a limit */
  setLimits(limits) {
    Object.assign(this.settings, limits)
    // The limits are shared, and a worker that starts late must not undo what the main thread has set.
    if (isPrimary) for (const { queue } of this.#runs) native.setLimits(queue.attachment, limits)
  }

  /** @param {import('../../../types/tls').TlsOptions} [changes] without any, the files are read again */
  setSecureContext(changes = {}) {
    this.settings.tls = renewTls(this.settings.tls, changes, this.#current?.queue.attachment)
  }

  /** @param {boolean} keepsAlive whether listening keeps the process alive */
  setKeepsAlive(keepsAlive) {
    this.#keepsAlive = keepsAlive
    // A worker stays for as long as the main thread does.
    if (keepsAlive || !this.isPrimary) this.#current?.anchor.ref()
    else this.#current?.anchor.unref()
  }

  /** This thread's way to the engine, until the server has drained. */
  get queue() {
    return (this.#current ?? [...this.#runs].at(-1))?.queue
  }

  /** @param {unknown} [what] */
  purge(what) {
    const { path, tag } = checkPurge(what)
    for (const { queue } of this.#runs) native.purge(queue.attachment, path, tag)
    if (this.queue) brokerLinks.get(this.queue)?.purge({ path, tag })
  }

  /** Null without a monitor, and once the server has drained. */
  monitorAddress() {
    const address = [...this.#runs].at(-1)?.monitor?.address
    return address ? { ...address } : null
  }

  /** @param {import('../monitor').Collector} collector */
  collectMetrics(collector) {
    if (typeof collector !== 'function') throw invalidArgument('collectMetrics() needs a function that gives text')
    this.#collectors.add(collector)
    for (const run of this.#runs) run.monitor?.noteCollectors()
  }

  /** The engine's counts, over all threads. */
  stats() {
    const latest = [...this.#runs].at(-1)
    const { byClass, jsTurns, ioTurns, ...counts } = (latest && native.stats(latest.queue.attachment)) ?? NO_STATS
    const responses = Object.fromEntries(byClass.map((count, index) => [`${index + 1}xx`, count]))
    const cache = this.settings.cache ? { cache: cacheStats(latest?.queue) } : null
    const stats = { ...counts, responses, ...cache, turns: { javascript: jsTurns, io: ioTurns } }
    // It differs from run to run, and programs compare the rest as a whole.
    return Object.defineProperty(stats, 'turns', { enumerable: false })
  }
}

module.exports = { Server }

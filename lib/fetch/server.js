'use strict'
// The server of the fetch entry: listening, closing, and its part in the life of the process.

const { invalidArgument } = require('../core/errors')
const { Server: CoreServer } = require('../core/server')
const { Shutdown } = require('../core/server/shutdown')
const { SocketRoutes } = require('../core/websocket/routes')
const { countSubscribers, publish } = require('../core/websocket/topics')
const { Dispatcher } = require('./dispatcher')
const { installGlobals } = require('./globals')
const { hook, resolveConfig } = require('./options')
const { guard, release } = require('./uncaught')

/**
 * @typedef {{ address: string, family: string, port: number, url: string }} ListenInfo
 * @typedef {(info: ListenInfo, server: Server) => void} ListenCallback
 */

/** @type {Set<string>} */
const warnedOf = new Set()

/** @param {import('./options').Config} config */
function warnOfUnused({ unused, log }) {
  const names = unused.filter((name) => !warnedOf.has(name))
  if (names.length === 0) return
  for (const name of names) warnedOf.add(name)
  log.warn?.('unode-rs has its own engine in place of uWebSockets.js, and ignores: %s', names.join(', '))
}

/** @param {unknown} callback */
function checkCallback(callback) {
  if (callback !== undefined && typeof callback !== 'function') throw invalidArgument('The callback must be a function')
}

/**
 * @param {import('../core/server/endpoint').Address} address
 * @returns {ListenInfo}
 */
const toInfo = ({ host, port, url }) => ({ address: host, family: host.includes(':') ? 'IPv6' : 'IPv4', port, url })

class Server {
  /** @type {Promise<ListenInfo> | null} */
  #listening = null
  /** @type {Promise<void> | null} */
  #closing = null
  /** @type {ListenCallback | undefined} */
  #callback
  #config
  /** @type {CoreServer} */
  #core
  #dispatcher
  #sockets
  #shutdown
  #guarded

  /**
   * @param {unknown} options
   * @param {ListenCallback} [callback]
   */
  constructor(options, callback) {
    checkCallback(callback)
    const config = resolveConfig(options)
    const { settings, signals, timeout, report } = config
    this.#config = config
    this.#callback = callback
    this.#dispatcher = new Dispatcher(config, this)
    const requireHost = config.defaultHost === undefined
    this.#sockets = new SocketRoutes(report)
    this.#core = new CoreServer(settings, {
      onRequest: (exchange) => this.#sockets.serve(exchange) || this.#dispatcher.dispatch(exchange),
      close: (limit, isShutdown) => (isShutdown ? this.close() : this.#drain(limit)),
      ...{ report, requireHost },
    })
    this.#shutdown = new Shutdown({
      close: (limit) => this.#drain(limit),
      onSignal: (signal) => {
        config.log.info?.('Received %s, shutting down', signal)
        this.close()
      },
      exits: config.exitOnSignal,
      ...{ signals, timeout, report },
    })
    this.#core.shutdown = this.#shutdown
    this.#guarded = { config, close: () => this.close() }
    for (const handler of config.hooks) this.addShutdownHandler(handler)
    warnOfUnused(config)
    if (config.globals) installGlobals()
    // A failure that nobody awaits is an unhandled rejection, which ends the process as it should.
    if (config.listen) this.listen()
  }

  get isPrimary() {
    return this.#core.isPrimary
  }

  stats() {
    return this.#core.stats()
  }

  /** @param {unknown} [what] */
  purge(what) {
    return this.#core.purge(what)
  }

  monitorAddress() {
    return this.#core.monitorAddress()
  }

  /** @param {import('../core/monitor').Collector} collector */
  collectMetrics(collector) {
    this.#core.collectMetrics(collector)
    return this
  }

  /** @param {import('../../types/tls').TlsOptions} [changes] */
  setSecureContext(changes) {
    this.#core.setSecureContext(changes)
  }

  get port() {
    return this.#core.address?.port ?? null
  }

  address() {
    return this.#core.address && toInfo(this.#core.address)
  }

  /**
   * While the server listens, this gives the same promise again.
   * @param {ListenCallback} [callback]
   */
  listen(callback) {
    checkCallback(callback)
    const isNew = this.#listening === null
    const callbacks = [isNew ? this.#callback : undefined, callback].filter((each) => each !== undefined)
    this.#listening ??= this.#start(this.isPrimary && callbacks.length === 0)
    // Outside the promise, so that a throw is the program's uncaught exception, and not a failure to listen.
    const tell = (/** @type {ListenInfo} */ info) => {
      for (const each of callbacks) queueMicrotask(() => each(info, this))
      return info
    }
    if (this.isPrimary && callbacks.length > 0) this.#listening = this.#listening.then(tell)
    return this.#listening
  }

  /** @param {boolean} announces */
  async #start(announces) {
    const config = this.#config
    this.#closing = null
    const address = await this.#core.listen(config.endpoint).catch((error) => {
      this.#listening = null
      throw error
    })
    const info = toInfo(address)
    this.#dispatcher.defaultHost = config.defaultHost ?? new URL(info.url).host
    if (this.#closing !== null) return info
    // A worker thread is better left to die: it is replaced, and the others go on.
    if (config.handleUncaught && (this.isPrimary || !config.exitOnUncaught)) guard(this.#guarded)
    if (announces) config.log.info?.('Listening on %s', info.url)
    return info
  }

  /**
   * @param {unknown} path
   * @param {unknown} behavior
   */
  websocket(path, behavior) {
    this.#sockets.add(path, behavior)
    return this
  }

  /**
   * @param {unknown} topic
   * @param {unknown} message
   * @param {boolean} [isBinary]
   * @param {boolean} [compress]
   */
  publish(topic, message, isBinary, compress) {
    return publish(this.#core.queue, topic, message, isBinary, compress)
  }

  /** @param {unknown} topic */
  numSubscribers(topic) {
    return countSubscribers(this.#core.queue, topic)
  }

  /** @param {any} handler */
  addShutdownHandler(handler) {
    if (!hook.accepts(handler)) throw invalidArgument(`A shutdown handler must be ${hook.expects}`)
    this.#shutdown.addHook(typeof handler === 'function' ? () => handler(this) : handler)
  }

  /** Frees the port. Requests in flight go on, for as long as they take. */
  stop() {
    this.#drain(Infinity)
  }

  drain() {
    return this.#drain(this.#config.timeout)
  }

  /** @param {number} timeout */
  #drain(timeout) {
    this.#listening = null
    return this.#core.close(timeout)
  }

  /** @param {() => void} [callback] */
  close(callback) {
    checkCallback(callback)
    if (this.#closing === null) {
      this.#closing = this.#shutdown.run().then(() => release(this.#guarded))
      // The shutdown would get to it a moment later, but the port is free when this returns.
      this.drain()
    }
    return callback ? this.#closing.then(callback) : this.#closing
  }
}

module.exports = { Server }

'use strict'
// The Server class. It inherits from Node's and never overrides `emit`, which is where
// instrumentation hooks in. Sockets that the engine did not accept are still served by Node.

const fs = require('node:fs')
const http = require('node:http')
const { Host } = require('./host')
const { toEndpoint } = require('./listen-arguments')
const { nodeError } = require('./node-internals')
const { Socket } = require('./socket')

const kHost = Symbol('host')
/** `idle`, `starting`, `listening`, or `node` while Node listens in the engine's place. */
const kState = Symbol('state')
/** The http crate's header map holds no more. */
const MAX_HEADERS = 24576

/** @typedef {http.Server & Record<string | symbol, any>} EngineServer */

/**
 * Puts a server that Node has constructed on the engine.
 * @param {EngineServer} server
 * @param {Record<string, any>} options
 */
function equip(server, options) {
  for (const event of ['connection', 'secureConnection']) {
    for (const listener of server.listeners(event)) {
      server.off(event, /** @type {() => void} */ (listener))
      server.on(event, (socket) => socket instanceof Socket || listener.call(server, socket))
    }
  }
  const host = new Host(server, options)
  Object.defineProperties(server, { [kHost]: { value: host }, [kState]: { value: 'idle', writable: true } })
  return host
}

/**
 * @param {EngineServer} server
 * @param {NonNullable<ReturnType<typeof toEndpoint>>} endpoint
 */
function start(server, { signal, readableAll, writableAll, ...endpoint }) {
  /** @type {Host} */
  const host = server[kHost]
  const { engine } = host
  const count = server.maxHeadersCount
  engine.settings.maxHeadersCount =
    typeof count === 'number'
      ? Math.min(Math.ceil(count > 0 ? count : Infinity), MAX_HEADERS)
      : host.configured.maxHeadersCount
  host.applyLimits()
  server[kState] = 'starting'
  const listening = engine.listen(endpoint)
  if (endpoint.path && engine.address && engine.isPrimary && (readableAll || writableAll)) {
    fs.chmodSync(endpoint.path, fs.statSync(endpoint.path).mode | (readableAll ? 0o444 : 0) | (writableAll ? 0o222 : 0))
  }
  /** @param {Error} [error] */
  const announce = (error) => {
    if (server[kState] !== 'starting') return
    server[kState] = error ? 'idle' : 'listening'
    if (error) server.emit('error', error)
    else server.emit('listening')
  }
  // Outside the promise, so that a listener's throw is an uncaught exception.
  if (engine.address && engine.settings.threads === 1) process.nextTick(announce)
  else
    listening.then(
      () => process.nextTick(announce),
      (error) => process.nextTick(announce, error),
    )
  if (signal?.aborted) process.nextTick(() => server.close())
  else signal?.addEventListener('abort', () => server.close(), { once: true })
}

/**
 * The methods that take the place of Node's, for a class that inherits from `base`.
 * @param {http.Server} base
 * @returns {ThisType<EngineServer> & Record<string, any>}
 */
const methodsOver = (base) => ({
  /** @param {any[]} args */
  listen(...args) {
    if (this.listening)
      throw nodeError('ERR_SERVER_ALREADY_LISTEN', 'Listen method has been called more than once without closing.')
    const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined
    const endpoint = toEndpoint(callback ? args.slice(0, -1) : args)
    if (endpoint === null) {
      base.listen.apply(this, /** @type {any} */ (args))
      this[kState] = 'node'
      return this
    }
    if (callback && this.isPrimary) this.once('listening', callback)
    start(this, endpoint)
    return this
  },

  get isPrimary() {
    return this[kHost]?.engine.isPrimary
  },

  stats() {
    return this[kHost].engine.stats()
  },

  get listening() {
    return this[kState] === 'node' ? Boolean(this._handle) : Boolean(this[kHost]?.engine.address)
  },

  address() {
    if (this[kState] === 'node') return base.address.call(this)
    const address = this[kHost].engine.address
    if (address === null) return null
    return (
      address.path ?? {
        address: address.host,
        family: address.host.includes(':') ? 'IPv6' : 'IPv4',
        port: address.port,
      }
    )
  },

  /** @param {(error?: Error) => void} [callback] */
  close(callback) {
    if (this[kState] === 'node') return base.close.call(this, callback)
    const error = this.listening ? undefined : nodeError('ERR_SERVER_NOT_RUNNING', 'Server is not running.')
    if (typeof callback === 'function')
      this.once('close', () => (error ? callback.call(this, error) : callback.call(this)))
    this[kState] = 'idle'
    base.closeIdleConnections.call(this)
    stopNodeTimer(this)
    this[kHost].engine.close().then(() => process.nextTick(() => this.emit('close')))
    return this
  },

  closeIdleConnections() {
    base.closeIdleConnections.call(this)
    this[kHost].engine.destroyConnections({ onlyIdle: true })
  },

  closeAllConnections() {
    base.closeAllConnections.call(this)
    /** @type {Host} */
    const { links, engine } = this[kHost]
    const plain = [...links].filter((link) => !link.isTunnel)
    // Node spares upgraded sockets, which the engine would not.
    if (plain.length === links.size) engine.destroyConnections()
    for (const link of plain) link.socket.destroy()
  },

  /** @param {(error: Error | null, count: number) => void} callback */
  getConnections(callback) {
    if (this[kState] === 'node') return base.getConnections.call(this, callback)
    process.nextTick(callback, null, this[kHost].engine.stats().connections)
    return this
  },

  ref() {
    this[kHost].engine.setKeepsAlive(true)
    return base.ref.call(this)
  },

  unref() {
    this[kHost].engine.setKeepsAlive(false)
    return base.unref.call(this)
  },
})

/**
 * On `listening`, Node starts a timer for the sockets that it serves, and the timer holds the server.
 * @param {EngineServer} server
 */
function stopNodeTimer(server) {
  const timer = Object.getOwnPropertySymbols(server).find(({ description }) =>
    /connectionsCheckingInterval/i.test(description ?? ''),
  )
  if (timer) clearInterval(server[timer])
}

/**
 * A subclass of one of Node's server classes. Like them it is a plain function, which may be called
 * without `new`, or on an object that inherits from it.
 * @param {any} Base
 * @param {(server: EngineServer, options: Record<string, any>) => void} setUp
 * @returns {any}
 */
function serverClass(Base, setUp) {
  /**
   * @this {any}
   * @param {any} [options]
   * @param {http.RequestListener} [listener]
   * @returns {any}
   */
  function Server(options, listener) {
    if (!(this instanceof Server)) return new /** @type {any} */ (Server)(options, listener)
    Base.call(this, options, listener)
    setUp(/** @type {any} */ (this), (typeof options === 'object' && options) || {})
  }
  Object.setPrototypeOf(Server, Base)
  Object.setPrototypeOf(Server.prototype, Base.prototype)
  Object.defineProperties(Server.prototype, Object.getOwnPropertyDescriptors(methodsOver(Base.prototype)))
  return Server
}

const Server = serverClass(http.Server, equip)

module.exports = { Server, serverClass, equip, kHost }

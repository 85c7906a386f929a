'use strict'
// The Server class. It inherits from Node's and never overrides `emit`, which is where
// instrumentation hooks in. Sockets that the engine did not accept are still served by Node.

const http = require('node:http')
const { invalidOption } = require('../core/options')
const { ServerState } = require('./server-state')
const { HttpConnection } = require('./connection')
const { kConnection } = require('./socket')
const { toEndpoint } = require('./listen-arguments')
const { nodeError } = require('../core/node-internals')
const { watchSettings } = require('./node-settings')
const { enrol, unlessLeft } = require('./step-aside')

const kState = Symbol('state')

/** @typedef {http.Server & Record<string | symbol, any>} EngineServer */

/**
 * Puts a server that Node has constructed on the engine.
 * @param {EngineServer} server
 * @param {Record<string, any>} options
 */
function attachEngine(server, options) {
  for (const event of ['connection', 'secureConnection']) {
    for (const listener of server.listeners(event)) {
      server.off(event, /** @type {() => void} */ (listener))
      server.on(event, (socket) => socket[kConnection] instanceof HttpConnection || listener.call(server, socket))
    }
  }
  const state = new ServerState(server, options)
  Object.defineProperty(server, kState, { value: state })
  if (state.engine.settings.tls) server.setSecureContext ??= state.engine.setSecureContext.bind(state.engine)
}

/**
 * The methods that take the place of Node's, for a class that inherits from `base`.
 * @param {http.Server} base
 * @returns {ThisType<EngineServer> & Record<string, any>}
 */
const methodsOver = (base) => ({
  /** @param {any[]} args */
  listen(...args) {
    if (this.listening) throw nodeError('ERR_SERVER_ALREADY_LISTEN', 'The server is already listening')
    const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined
    const endpoint = toEndpoint(callback ? args.slice(0, -1) : args)
    if (endpoint === null) {
      // Node would serve it in plain text, or without a certificate.
      if (this[kState].engine.settings.tls && !this.cert) {
        throw invalidOption('The option "tls" needs a port or a Unix socket that the engine can bind')
      }
      return base.listen.apply(this, /** @type {any} */ (args))
    }
    if (callback && this.isPrimary) this.once('listening', callback)
    this[kState].listen(endpoint)
    return this
  },

  get isPrimary() {
    return this[kState]?.engine.isPrimary
  },

  stats() {
    return this[kState].engine.stats()
  },

  get listening() {
    return Boolean(this._handle || this[kState]?.engine.address)
  },

  address() {
    if (this._handle) return base.address.call(this)
    if (!this.listening) return null
    const { path, host, port } = this[kState].engine.address
    return path ?? { address: host, family: host.includes(':') ? 'IPv6' : 'IPv4', port }
  },

  /** @param {(error?: Error) => void} [callback] */
  close(callback) {
    if (this._handle) return base.close.call(this, callback)
    const error = this.listening ? undefined : nodeError('ERR_SERVER_NOT_RUNNING', 'Server is not running.')
    if (typeof callback === 'function') this.once('close', error ? callback.bind(this, error) : callback)
    base.closeIdleConnections.call(this)
    this[kState].close()
    return this
  },

  closeIdleConnections() {
    base.closeIdleConnections.call(this)
    this[kState].engine.destroyConnections({ onlyIdle: true })
  },

  closeAllConnections() {
    base.closeAllConnections.call(this)
    /** @type {ServerState} */
    const { connections, engine } = this[kState]
    engine.destroyConnections()
    for (const connection of connections) if (!connection.isTunnel) connection.socket.destroy()
  },

  /** @param {(error: Error | null, count: number) => void} callback */
  getConnections(callback) {
    if (this._handle) return base.getConnections.call(this, callback)
    process.nextTick(callback, null, this[kState].engine.stats().connections)
    return this
  },

  ref() {
    this[kState].setReferenced(true)
    return base.ref.call(this)
  },

  unref() {
    this[kState].setReferenced(false)
    return base.unref.call(this)
  },
})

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
    const given = (typeof options === 'object' && options) || {}
    enrol(this, given.engine, () => this[kState]?.engine)
    setUp(this, given)
    watchSettings(this)
  }
  Object.setPrototypeOf(Server, Base)
  Object.setPrototypeOf(Server.prototype, Base.prototype)
  Object.defineProperties(Server.prototype, unlessLeft(methodsOver(Base.prototype), Base.prototype))
  return Server
}

const Server = serverClass(http.Server, attachEngine)

module.exports = { Server, serverClass, attachEngine, kState }

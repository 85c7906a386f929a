'use strict'
// The Server class. It inherits from Node's and never overrides `emit`, which is where instrumentation
// hooks in. Sockets that the engine did not accept are served by Node. Nothing here loads the addon
// until a server is made, so that the preload costs other processes little.

const http = require('node:http')
const { debuglog, inspect } = require('node:util')
const { codedError, messageOf } = require('../core/errors')
const { kHandle, kListenOnHandle, unknownNode } = require('../core/node-internals')
const { PASSES_DESCRIPTORS } = require('../core/runtime')
const { nodeError } = require('./node-error')
const { invalidOption } = require('../core/options')
const { toEndpoint } = require('./listen-arguments')
const { watchSettings } = require('./node-settings')
const { enrol, needsEngine, reasonLeft, stepAside, unlessLeft } = require('./step-aside')

const debug = debuglog('unode')
/** On our classes. It is shared with other copies of the package, which Jest loads for each test file. */
const kNodeClass = Symbol.for('unode-rs.nodeClass')
const kState = Symbol('state')

/** @typedef {http.Server & Record<string | symbol, any>} EngineServer */

/**
 * Node's own class, though a preload may have replaced it.
 * @param {any} Server
 */
const nodeClassOf = (Server) => Server[kNodeClass] ?? Server

/**
 * Puts a server that Node has constructed on the engine.
 * @param {EngineServer} server
 * @param {Record<string, any>} options
 */
function attachEngine(server, options) {
  const { ServerState } = require('./server-state')
  const state = new ServerState(server, options, nodeClassOf(http.Server).prototype.close)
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
    const { settings } = this[kState].engine
    const endpoint = toEndpoint(callback ? args.slice(0, -1) : args, settings.reusePort)
    if (endpoint === null && this.isPrimary) {
      if (settings.http3) throw invalidOption('The option "http3" needs a port that the engine can bind')
      // Node would serve it in plain text, or without a certificate.
      if (!PASSES_DESCRIPTORS && settings.tls && !this.cert && !this.pfx && needsEngine(this)) {
        throw invalidOption('The option "tls" needs a port or a Unix socket that the engine can bind')
      }
      return base.listen.apply(this, /** @type {any} */ (args))
    }
    if (callback && this.isPrimary) this.once('listening', callback)
    this[kState].listen(endpoint ?? {})
    return this
  },

  /** Every `listen` of Node's ends here. @param {unknown[]} args */
  [kListenOnHandle](...args) {
    Object(base)[kListenOnHandle].apply(this, args)
    if (this[kHandle] && PASSES_DESCRIPTORS && reasonLeft(this) === null)
      this[kState].serveForNode(base.address.call(this))
  },

  get isPrimary() {
    return this[kState]?.engine.isPrimary ?? true
  },

  stats() {
    return this[kState]?.engine.stats()
  },

  /** @param {unknown} [what] */
  purge(what) {
    return this[kState]?.engine.purge(what)
  },

  monitorAddress() {
    return this[kState]?.engine.monitorAddress() ?? null
  },

  /** @param {import('../core/monitor').Collector} collector */
  collectMetrics(collector) {
    this[kState]?.engine.collectMetrics(collector)
    return this
  },

  get listening() {
    return Boolean(this[kHandle] || this[kState]?.engine.address)
  },

  address() {
    if (!this[kState].engine.address || this[kState].isForeign) return this[kHandle] ? base.address.call(this) : null
    const { path, host, port } = this[kState].engine.address
    return path ?? { address: host, family: host.includes(':') ? 'IPv6' : 'IPv4', port }
  },

  /** @param {(error?: Error) => void} [callback] */
  close(callback) {
    this[kState].stopListening()
    return base.close.call(this, callback)
  },

  closeIdleConnections() {
    /** @type {import('./server-state').ServerState} */
    const { connections, engine } = this[kState]
    const shown = Array.from(connections, (connection) => connection.handover.showReply())
    base.closeIdleConnections.call(this)
    for (const hide of shown) hide?.()
    engine.destroyConnections({ onlyIdle: true })
  },

  closeAllConnections() {
    base.closeAllConnections.call(this)
    /** @type {import('./server-state').ServerState} */
    const { connections, engine } = this[kState]
    engine.destroyConnections()
    for (const connection of connections) if (connection.isOnEngine) connection.socket.destroy()
  },

  /** @param {(error: Error | null, count: number) => void} callback */
  getConnections(callback) {
    // Node counts the sockets that it serves, and asks child processes for those that were sent to them.
    const difference = this[kState].countConnections() - this[kState].countedForNode
    return base.getConnections.call(this, (error, count) => callback(error, count + difference))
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
 * Steps aside, or throws, if the engine cannot serve any server in this process. False if there is no addon.
 * @param {EngineServer} server
 */
function checkPlatform(server) {
  try {
    require('../core/server')
  } catch (error) {
    if (needsEngine(server) || !String(Object(error).code).startsWith('UNODE_')) throw error
    stepAside(server, `The engine cannot be loaded (${messageOf(error).replaceAll('\n', ' ')})`)
    return false
  }
  if (unknownNode === null) return true
  if (needsEngine(server)) throw codedError('UNODE_UNSUPPORTED_NODE', unknownNode)
  stepAside(server, unknownNode)
  return true
}

/** @this {EngineServer} */
function sayWhoServes() {
  const reason = reasonLeft(this) ?? (this[kState].engine.address ? null : 'The engine cannot listen there')
  const address = inspect(this.address(), { breakLength: Infinity })
  debug('the server on %s is served by %s', address, reason === null ? 'the engine' : `Node. ${reason}`)
}

/**
 * Follows Node's constructor.
 * @param {EngineServer} server
 * @param {Record<string, any>} options
 * @param {(server: EngineServer, options: Record<string, any>) => void} setUp
 */
function initialize(server, options, setUp) {
  enrol(server, options.engine, () => server[kState])
  if (checkPlatform(server)) setUp(server, options)
  watchSettings(server)
  if (debug.enabled) server.on('listening', sayWhoServes)
}

/**
 * A subclass of one of Node's server classes. Like them it is a plain function, which may be called
 * without `new`, or on an object that inherits from it.
 * @param {any} Current the class that node:http or node:https has now
 * @param {(server: EngineServer, options: Record<string, any>) => void} setUp
 * @returns {any}
 */
function serverClass(Current, setUp) {
  const Base = nodeClassOf(Current)
  /**
   * @this {any}
   * @param {any} [options]
   * @param {http.RequestListener} [listener]
   * @returns {any}
   */
  function Server(options, listener) {
    if (!(this instanceof Server)) return new /** @type {any} */ (Server)(options, listener)
    Base.call(this, options, listener)
    initialize(/** @type {any} */ (this), (typeof options === 'object' && options) || {}, setUp)
  }
  Object.setPrototypeOf(Server, Base)
  Object.defineProperty(Server, kNodeClass, { value: Base })
  Object.setPrototypeOf(Server.prototype, Base.prototype)
  Object.defineProperties(Server.prototype, unlessLeft(methodsOver(Base.prototype), Base.prototype))
  return Server
}

const Server = serverClass(http.Server, attachEngine)

/**
 * @param {object | http.RequestListener} [options]
 * @param {http.RequestListener} [listener]
 */
function createServer(options, listener) {
  return new Server(options, listener)
}

module.exports = { Server, createServer, serverClass, nodeClassOf, attachEngine, kState }

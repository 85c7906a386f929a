'use strict'
// What stands behind a Server object: the engine's server, its connections, and the settings that
// each request reads.

const fs = require('node:fs')
const http = require('node:http')
const { findField, parseAddress } = require('../core/exchange/fields')
const { MAX_INT32, resolveSettings } = require('../core/options')
const { Server: Engine } = require('../core/server')
const { nextTick } = require('../core/timers')
const { dispatch } = require('./dispatch')
const { listenerHandle } = require('./listener-handle')
const { HttpConnection } = require('./connection')
const { IncomingMessage, ServerResponse } = require('./messages')
const { kConnections, kEmitCloseIfDrained, kHandle } = require('../core/node-internals')
const { reportRefusal } = require('./refusal')
const { Socket, kConnection } = require('./socket')

/** Node keeps a connection this much longer than it announces, so that a client never races the close. */
const KEEP_ALIVE_BUFFER = 1000
/** A stalled transfer is left to `timeout` listeners for this long, before the engine ends it. */
const STALL_DELAY = 1000
/** The most that the engine allows. */
const MAX_HEADERS = 24576

/** Anything but a positive number means no limit, as in Node. @param {unknown} value */
const toLimit = (value) => (Number(value) > 0 ? Math.min(Math.ceil(Number(value)), MAX_INT32) : 0)

/**
 * Node's constructor has added the listeners that parse HTTP. They must leave the engine's sockets alone.
 * @param {import('node:http').Server} server
 */
function spareNodeListeners(server) {
  for (const event of ['connection', 'secureConnection']) {
    for (const listener of server.listeners(event)) {
      server.off(event, /** @type {() => void} */ (listener))
      server.on(event, (socket) => socket[kConnection]?.isTunnel === false || listener.call(server, socket))
    }
  }
}

class ServerState {
  /** @type {Set<HttpConnection>} */
  connections = new Set()
  keepAliveTimeout = 0
  /** @type {import('../core/websocket/routes').SocketRoutes | null} */
  socketRoutes = null
  #isOnIPv6 = false
  #isReferenced = true
  /** Names the `listen` that is still wanted. @type {object | null} */
  #attempt = null
  /** The settings before the server's properties were laid over them. */
  #configured
  /** What the server has as its handle while the engine listens. @type {object | null} */
  #handle = null
  /** How much of Node's count of connections stands for the engine's. Node emits `close` once it is zero. */
  countedForNode = 0

  /**
   * @param {import('node:http').Server & Record<string, any>} server
   * @param {Record<string, any>} options Node's, which Node has checked, and `engine`
   * @param {() => void} nodeClose Node's own method
   */
  constructor(server, options, nodeClose) {
    this.server = server
    spareNodeListeners(server)
    /** @type {new (socket: Socket) => import('../core/node-internals').Request} */
    this.IncomingMessage = options.IncomingMessage ?? IncomingMessage
    /** @type {new (req: import('../core/node-internals').Request, options?: object) => import('../core/node-internals').Response} */
    this.ServerResponse = options.ServerResponse ?? ServerResponse
    this.responseOptions = { rejectNonStandardBodyWrites: options.rejectNonStandardBodyWrites }
    this.joinsDuplicates = options.joinDuplicateHeaders === true
    /** @type {Set<string> | null} */
    this.uniqueHeaders = Array.isArray(options.uniqueHeaders)
      ? new Set(options.uniqueHeaders.map((name) => name.toLowerCase()))
      : null

    const defaults = {
      maxHeaderSize: options.maxHeaderSize || http.maxHeaderSize,
      headersTimeout: server.headersTimeout,
      keepAliveTimeout: server.keepAliveTimeout,
      stallTimeout: 0,
    }
    const stated = Object.fromEntries(Object.entries(defaults).filter(([name]) => options[name] !== undefined))
    const settings = resolveSettings(options.engine ?? {}, { defaults, stated })
    this.#configured = { ...settings }
    this.engine = new Engine(settings, {
      onRequest: (exchange) => dispatch(this, exchange),
      onConnection: (queue, handle, facts, secure) => this.#onConnection(queue, handle, facts, secure),
      onRefusal: (refusal, facts) => reportRefusal(this, refusal, facts),
      onServerName: (lookup) => require('./server-name').answerServerName(this, lookup),
      onReleased: (descriptor, input) => require('./server-name').leaveToNode(this, descriptor, input),
      onJoin: () => void (this.#attempt ?? nextTick(() => this.#announce())),
      close: (timeout) => {
        const drained = this.stopListening(timeout)
        nodeClose.call(server)
        return drained
      },
      requireHost: options.requireHostHeader !== false,
      nodeCompat: true,
    })
    this.#follow('headersTimeout', settings.headersTimeout)
    this.#follow('keepAliveTimeout', settings.keepAliveTimeout)
    this.#follow('maxConnections', undefined)
    this.#follow('timeout', server.timeout)
  }

  /** @param {NonNullable<ReturnType<typeof import('./listen-arguments').toEndpoint>>} endpoint */
  listen({ signal, readableAll, writableAll, ...endpoint }) {
    const { server, engine } = this
    const count = server.maxHeadersCount
    if (typeof count === 'number') engine.settings.maxHeadersCount = Math.min(toLimit(count) || Infinity, MAX_HEADERS)
    this.applyLimits()
    const attempt = {}
    this.#attempt = attempt
    const listening = engine.listen(endpoint)
    this.#giveHandle()
    const mode = (readableAll ? 0o444 : 0) | (writableAll ? 0o222 : 0)
    if (mode && endpoint.path && engine.address && engine.isPrimary) {
      fs.chmodSync(endpoint.path, fs.statSync(endpoint.path).mode | mode)
    }

    /** @param {Error} [error] */
    const announce = (error) => {
      if (this.#attempt !== attempt) return
      if (error) server.emit('error', error)
      else this.#announce()
    }
    // In a tick, so that a listener's throw is an uncaught exception and no rejection.
    const announceSoon = (/** @type {Error | undefined} */ error) => nextTick(announce, error)
    if (engine.address && engine.settings.threads === 1) announceSoon(undefined)
    else listening.then(() => announceSoon(undefined), announceSoon)
    if (signal?.aborted) nextTick(() => server.close())
    else signal?.addEventListener('abort', () => server.close(), { once: true })
  }

  /** Node's own methods, and packages such as supertest, take a server with a handle for one that listens. */
  #giveHandle() {
    if (this.#handle !== null || !this.engine.address) return
    const handle = listenerHandle(this, () => this.#handle === handle && this.#drain())
    this.#handle = this.server[kHandle] = handle
  }

  #announce() {
    this.#giveHandle()
    this.server.emit('listening')
  }

  /**
   * The engine's part of `close`. It holds Node's `close` event back until the last connection has gone.
   * @param {number} [timeout]
   */
  stopListening(timeout) {
    this.#attempt = null
    return this.#drain(timeout)
  }

  /** @param {number} [timeout] */
  async #drain(timeout) {
    this.#handle = null
    this.countForNode(1)
    try {
      await this.engine.close(timeout)
    } catch (error) {
      nextTick(() => this.server.emit('error', error))
    }
    this.countForNode(-1)
    this.server[kEmitCloseIfDrained]()
  }

  /** @param {number} change */
  countForNode(change) {
    this.countedForNode += change
    this.server[kConnections] += change
  }

  /**
   * Makes a property of the server reach the engine whenever it is set.
   * @param {string} name
   * @param {unknown} value
   */
  #follow(name, value) {
    Object.defineProperty(this.server, name, {
      configurable: true,
      enumerable: true,
      get: () => value,
      set: (next) => {
        value = next
        this.applyLimits()
      },
    })
  }

  applyLimits() {
    const { server } = this
    this.keepAliveTimeout = toLimit(server.keepAliveTimeout)
    const timeout = toLimit(server.timeout)
    const buffer = toLimit(server.keepAliveTimeoutBuffer ?? KEEP_ALIVE_BUFFER)
    this.engine.setLimits({
      headersTimeout: toLimit(server.headersTimeout),
      keepAliveTimeout: this.keepAliveTimeout && toLimit(this.keepAliveTimeout + buffer),
      maxConnections: toLimit(server.maxConnections) || this.#configured.maxConnections,
      stallTimeout: this.#configured.stallTimeout || (timeout && toLimit(timeout + STALL_DELAY)),
    })
  }

  /**
   * As in Node, open connections keep the process alive though their server does not.
   * @param {boolean} isReferenced
   */
  setReferenced(isReferenced) {
    this.#isReferenced = isReferenced
    this.engine.setKeepsAlive(isReferenced || this.connections.size > 0)
  }

  /** @param {HttpConnection} connection it has closed */
  forget(connection) {
    this.connections.delete(connection)
    if (!this.#isReferenced) this.setReferenced(false)
  }

  /**
   * As Node gives it: empty on a Unix socket, and mapped for an IPv4 client of an IPv6 listener.
   * @param {string} facts a connection's
   * @param {'peer' | 'local'} end
   * @returns {{ address?: string, family?: string, port?: number }}
   */
  addressIn(facts, end) {
    const found = parseAddress(findField(facts, `\n${end}:`, 0))
    if (found === undefined) return {}
    const { address, family, port } = found
    this.#noteFamily()
    if (family === 'IPv4' && this.#isOnIPv6) return { address: `::ffff:${address}`, family: 'IPv6', port }
    return { address, family, port }
  }

  /** Connections outlive the server's address. */
  #noteFamily() {
    if (this.engine.address) this.#isOnIPv6 = this.engine.address.host.includes(':')
  }

  /**
   * @param {import('../core/exchange/event-queue').EventQueue} queue
   * @param {number} handle
   * @param {string} facts
   * @param {boolean} secure
   */
  #onConnection(queue, handle, facts, secure) {
    const { server } = this
    this.#noteFamily()
    const connection = new HttpConnection(
      this,
      queue,
      handle,
      facts,
      secure ? require('./secure-socket').SecureSocket : Socket,
    )
    this.connections.add(connection)
    if (!this.#isReferenced) this.setReferenced(false)
    if (server.timeout) connection.socket.setTimeout(server.timeout)
    server.emit('connection', connection.socket)
    if (secure && !connection.socket.destroyed) server.emit('secureConnection', connection.socket)
  }
}

module.exports = { ServerState }

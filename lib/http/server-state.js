'use strict'
// What stands behind a Server object: the engine's server, its connections, and the settings that
// each request reads.

const fs = require('node:fs')
const http = require('node:http')
const { findField, parseAddress } = require('../core/exchange/fields')
const { Opened, Refusal } = require('../core/exchange/records')
const { MAX_INT32, resolveSettings } = require('../core/options')
const { PASSES_DESCRIPTORS } = require('../core/runtime')
const { Server: Engine } = require('../core/server')
const { nextTick } = require('../core/timers')
const { dispatch } = require('./dispatch')
const { divertClients, listenerHandle } = require('./listener-handle')
const { HttpConnection } = require('./connection')
const { IncomingMessage, ServerResponse } = require('./messages')
const { kConnectionKey, kConnections, kEmitCloseIfDrained, kHandle } = require('../core/node-internals')
const { reportRefusal } = require('./refusal')
const { Socket, kConnection } = require('./socket')

/** Node keeps a connection this much longer than it announces, so that a client never races the close. */
const KEEP_ALIVE_BUFFER = 1000
/** Before Node 21, `maxConnections = 0` means no limit. */
const ZERO_ADMITS_NOBODY = Number.parseInt(process.versions.node, 10) >= 21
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
      server.on(event, (socket) => socket[kConnection]?.isOnEngine || listener.call(server, socket))
    }
  }
}

class ServerState {
  /** @type {Set<HttpConnection>} */
  connections = new Set()
  /** Those whose sockets have become real ones, which Node counts. @type {Set<HttpConnection>} */
  #detached = new Set()
  keepAliveTimeout = 0
  /** How long a connection is kept between requests. */
  idleTimeout = 0
  /** @type {number | null} */
  maxHeadersAtListen = null
  /** Node listens, and passes its clients on. */
  isForeign = false
  /** The listener's second descriptor, until the server has its handle. @type {number | null} */
  #twin = null
  /** @type {import('../core/websocket/routes').SocketRoutes | null} */
  socketRoutes = null
  #isOnIPv6 = false
  #isReferenced = true
  /** Names the `listen` that is still wanted. @type {object | null} */
  #attempt = null
  /** The settings before the server's properties were laid over them. */
  #configured
  /** What the server has as its handle while the engine listens. @type {{ close(): void } | null} */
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
    const { highWaterMark } = server
    this.socketOptions = { allowHalfOpen: true, highWaterMark }
    this.responseOptions = { highWaterMark, rejectNonStandardBodyWrites: options.rejectNonStandardBodyWrites }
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
      // A cluster shares a port as in Node, but cannot pass datagrams on.
      ...(!options.engine?.http3 && (PASSES_DESCRIPTORS || process.platform === 'win32') && { reusePort: false }),
    }
    const stated = Object.fromEntries(Object.entries(defaults).filter(([name]) => options[name] !== undefined))
    const settings = resolveSettings(options.engine ?? {}, { defaults, stated })
    this.#configured = { ...settings }
    this.compresses = Boolean(settings.compression)
    // For the heads that the engine leaves to Node's parser.
    if (settings.maxHeaderSize !== defaults.maxHeaderSize) server.maxHeaderSize = settings.maxHeaderSize
    if (options.engine?.maxHeadersCount) server.maxHeadersCount = settings.maxHeadersCount
    this.engine = new Engine(settings, {
      onRequest: (exchange) => dispatch(this, exchange),
      onConnection: (queue, handle, facts, bits) => this.#onConnection(queue, handle, facts, bits),
      onRefusal: (refusal, facts) => reportRefusal(this, refusal, facts),
      onServerName: (lookup) => require('./server-name').answerServerName(this, lookup),
      onReleased: (descriptor, input) => require('./server-name').leaveToNode(this, descriptor, input),
      onJoin: () => void (this.#attempt ?? nextTick(() => this.#announce())),
      close: (timeout) => {
        const drained = this.stopListening(timeout)
        nodeClose.call(server)
        return drained
      },
      requireHost: false,
      nodeCompat: true,
    })
    this.#follow('headersTimeout', settings.headersTimeout)
    this.#follow('keepAliveTimeout', settings.keepAliveTimeout)
    this.#follow('maxConnections', undefined)
    this.#follow('requestTimeout', server.requestTimeout)
    if ('keepAliveTimeoutBuffer' in server) this.#follow('keepAliveTimeoutBuffer', server.keepAliveTimeoutBuffer)
    server.on('newListener', (event) => {
      if (event === 'connection') this.engine.setLimits({ holdsConnections: true })
    })
  }

  #prepare() {
    const { server, engine } = this
    const count = server.maxHeadersCount
    if (typeof count === 'number') engine.settings.maxHeadersCount = Math.min(toLimit(count) || Infinity, MAX_HEADERS)
    this.maxHeadersAtListen = count
    this.applyLimits()
  }

  /**
   * Node has begun to listen, on something that the engine cannot bind.
   * @param {import('node:net').AddressInfo | string | null} address
   */
  serveForNode(address) {
    const { server, engine } = this
    const handle = server[kHandle]
    this.#prepare()
    this.isForeign = true
    this.#handle = handle
    this.#attempt = {}
    const place = typeof address === 'object' && address?.port ? { host: address.address, port: address.port } : null
    engine
      .listen({ ...(place ?? { path: typeof address === 'string' ? address : '' }), isForeign: true })
      .catch((error) => {
        if (this.#handle === handle) server.close()
        nextTick(() => server.emit('error', error))
      })
    // Node would serve a client in plain text, or without a certificate.
    const isRefused = () => engine.settings.tls && !server.cert && !server.pfx && this.#handle === handle
    divertClients(
      handle,
      (descriptor) => engine.adopt(descriptor) || Boolean(isRefused()),
      () => this.#handle === handle && this.#drain(),
    )
  }

  /** @param {NonNullable<ReturnType<typeof import('./listen-arguments').toEndpoint>>} endpoint */
  listen({ signal, readableAll, writableAll, ...endpoint }) {
    const { server, engine } = this
    this.#prepare()
    this.isForeign = false
    const attempt = {}
    this.#attempt = attempt
    /** @param {number} descriptor */
    const onTwin = (descriptor) => {
      if (this.#attempt === attempt) this.#twin = descriptor
      else fs.closeSync(descriptor)
    }
    const listening = engine.listen({ ...endpoint, onTwin: PASSES_DESCRIPTORS ? onTwin : undefined })
    this.#giveHandle()
    const mode = (readableAll ? 0o444 : 0) | (writableAll ? 0o222 : 0)
    if (mode && endpoint.path && engine.address && engine.isPrimary) {
      fs.chmodSync(endpoint.path, fs.statSync(endpoint.path).mode | mode)
    }

    /** @param {Error} [error] */
    const announce = (error) => {
      if (this.#attempt !== attempt) return
      if (!error) return this.#announce()
      this.#dropHandle()
      server.emit('error', error)
    }
    // In a tick, so that a listener's throw is an uncaught exception and no rejection.
    const announceSoon = (/** @type {Error | undefined} */ error) => nextTick(announce, error)
    if (engine.address && engine.settings.threads === 1 && !engine.settings.broker) announceSoon(undefined)
    else listening.then(() => announceSoon(undefined), announceSoon)
    if (signal?.aborted) nextTick(() => server.close())
    else signal?.addEventListener('abort', () => server.close(), { once: true })
  }

  /** Node's own methods, and packages such as supertest, take a server with a handle for one that listens. */
  #giveHandle() {
    if (this.#handle !== null || !this.engine.address) return
    const handle = listenerHandle(this, this.#twin, () => this.#handle === handle && this.#drain())
    this.#handle = this.server[kHandle] = handle
    this.#twin = null
    // Child processes count the sockets that they are sent by this.
    this.server[kConnectionKey] = this.engine.address.url
  }

  /** For a `listen` that has failed after it had bound. */
  #dropHandle() {
    const handle = this.#handle
    this.#handle = this.server[kHandle] = null
    handle?.close()
    this.#closeTwin()
  }

  #closeTwin() {
    if (this.#twin !== null) fs.closeSync(this.#twin)
    this.#twin = null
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
    this.#closeTwin()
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
    const buffer = toLimit(server.keepAliveTimeoutBuffer ?? KEEP_ALIVE_BUFFER)
    const [forHead, forRequest] = [toLimit(server.headersTimeout), toLimit(server.requestTimeout)]
    this.idleTimeout = this.keepAliveTimeout && toLimit(this.keepAliveTimeout + buffer)
    this.engine.setLimits({
      headersTimeout: Math.min(forHead || forRequest, forRequest || forHead),
      keepAliveTimeout: this.idleTimeout,
      maxConnections: toLimit(server.maxConnections) || this.#configured.maxConnections,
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

  /** @param {HttpConnection} connection it has closed, or its socket has become a real one */
  forget(connection) {
    if (!this.connections.delete(connection)) this.#detached.delete(connection)
    else if (connection.isDetached) this.#detached.add(connection)
    if (!this.#isReferenced) this.setReferenced(false)
  }

  /** Whether the engine and Node together have `maxConnections`. */
  isFull() {
    const { server } = this
    if (server.maxConnections === 0 && ZERO_ADMITS_NOBODY) return true
    const count = this.countConnections() + server[kConnections] - this.countedForNode
    return count >= (toLimit(server.maxConnections) || this.#configured.maxConnections)
  }

  /** Of those that Node does not count. */
  countConnections() {
    if (this.engine.settings.threads > 1 || !this.engine.isPrimary) {
      return this.engine.stats().connections - this.#detached.size
    }
    let count = 0
    for (const { socket } of this.connections) if (!socket.destroyed) count++
    return count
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
   * @param {number} bits
   */
  #onConnection(queue, handle, facts, bits) {
    const { server } = this
    const secure = (bits & Opened.SECURE) !== 0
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
    const { socket } = connection
    if (server.maxConnections === 0 && ZERO_ADMITS_NOBODY) {
      socket.destroy()
      return reportRefusal(this, Refusal.TOO_MANY_CONNECTIONS, facts)
    }
    if (server.timeout) socket.setTimeout(server.timeout)
    if (server.keepAlive) socket.setKeepAlive(true, server.keepAliveInitialDelay * 1000)
    if (bits & Opened.HELD) return this.#offer(connection)
    server.emit('connection', socket)
    if (secure && !socket.destroyed) server.emit('secureConnection', socket)
  }

  /**
   * Nothing has been read from it, so a listener can still read it or pass it on. A server that takes no
   * requests is there for that, and its listeners get a real socket.
   * @param {HttpConnection} connection
   */
  #offer(connection) {
    const { server } = this
    const { socket } = connection
    if (server.listenerCount('request') === 0 && this.socketRoutes === null) {
      return connection.handover.bypassEngine(() => server.emit('connection', socket))
    }
    try {
      server.emit('connection', socket)
    } finally {
      if (socket.isPaused()) connection.handover.leaveToNode()
      connection.claim(false)
    }
  }
}

module.exports = { ServerState }

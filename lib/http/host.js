'use strict'
// What stands behind a Server object: the engine's server, its connections, and the settings that
// each request reads.

const http = require('node:http')
const { resolveSettings } = require('../core/options')
const { Server: Engine } = require('../core/server')
const { dispatch } = require('./dispatch')
const { Link } = require('./link')
const { IncomingMessage, ServerResponse } = require('./messages')
const { Socket } = require('./socket')

/** Node keeps a connection this much longer than it announces, so that a client never races the close. */
const KEEP_ALIVE_BUFFER = 1000
const MAX_INT32 = 2 ** 31 - 1

/** Anything but a positive number means no limit, as in Node. @param {unknown} value */
const toLimit = (value) => (Number(value) > 0 ? Math.min(Math.ceil(Number(value)), MAX_INT32) : 0)

class Host {
  /** @type {Set<Link>} */
  links = new Set()
  keepAliveTimeout = 0
  /** @type {typeof Socket} */
  Socket = Socket
  /** @type {import('../core/websocket/routes').SocketRoutes | null} */
  socketRoutes = null

  /**
   * @param {import('node:http').Server & Record<string, any>} server
   * @param {Record<string, any>} options Node's, which Node has checked, and `engine`
   */
  constructor(server, options) {
    this.server = server
    /** @type {new (socket: Socket) => import('./node-internals').Request} */
    this.IncomingMessage = options.IncomingMessage ?? IncomingMessage
    /** @type {new (req: import('./node-internals').Request, options?: object) => import('./node-internals').Response} */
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
    const settings = resolveSettings(options.engine ?? {}, { defaults })
    /** The limits for a server whose property of the same name is unset. */
    this.configured = { ...settings }
    this.engine = new Engine(settings, {
      onRequest: (exchange) => dispatch(this, exchange),
      onConnection: (lane, handle, facts, secure) => this.#onConnection(lane, handle, facts, secure),
      close: () => server.close(),
      requireHost: options.requireHostHeader !== false,
      titleCaseHeaders: true,
    })
    this.#follow('headersTimeout', settings.headersTimeout)
    this.#follow('keepAliveTimeout', settings.keepAliveTimeout)
    this.#follow('maxConnections', undefined)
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
    this.engine.setLimits({
      headersTimeout: toLimit(server.headersTimeout),
      keepAliveTimeout: this.keepAliveTimeout && toLimit(this.keepAliveTimeout + buffer),
      maxConnections: toLimit(server.maxConnections) || this.configured.maxConnections,
    })
  }

  /**
   * @param {import('../core/lane').Lane} lane
   * @param {number} handle
   * @param {string} facts
   * @param {boolean} secure
   */
  #onConnection(lane, handle, facts, secure) {
    const { server } = this
    const link = new Link(this, lane, handle, facts)
    this.links.add(link)
    if (server.timeout) link.socket.setTimeout(server.timeout)
    server.emit('connection', link.socket)
    if (secure && !link.socket.destroyed) server.emit('secureConnection', link.socket)
  }
}

module.exports = { Host }

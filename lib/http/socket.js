'use strict'
// The socket that an application sees: one net.Socket for each connection, whose bytes are the
// engine's. It is silent while the engine parses, and a true Duplex after that, unless it becomes a real one.

const net = require('node:net')
const { kHttpMessage, kOnTimeout, kPeerName, kSockName } = require('../core/node-internals')
const { nextTick } = require('../core/timers')
const { nodeError } = require('./node-error')

const kConnection = Symbol('connection')

/**
 * @typedef {(error?: Error | null) => void} Callback
 * @typedef {{ chunk: Buffer | string, encoding: BufferEncoding }} Write
 */

/** @param {Write} write */
const toBytes = ({ chunk, encoding }) => (typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk)

class Socket extends net.Socket {
  /** @type {import('../core/node-internals').Response | null} */
  [kHttpMessage] = null
  #connection
  #resets = false

  /** @param {import('./connection').HttpConnection} connection */
  constructor(connection) {
    super(connection.state.socketOptions)
    this.#connection = connection
    this.server = connection.state.server
  }

  /** Not a field, or whatever prints a request would print the engine's state. */
  get [kConnection]() {
    return this.#connection
  }

  // net.Socket's address properties and `address()` read these two.
  [kPeerName]() {
    const connection = this.#connection
    connection.peer ??= connection.state.addressIn(connection.facts, 'peer')
    return connection.peer
  }

  [kSockName]() {
    return this.#connection.state.addressIn(this.#connection.facts, 'local')
  }

  [kOnTimeout]() {
    this.#connection.timeouts.onTimer()
  }

  /**
   * @param {number} timeout
   * @param {() => void} [listener]
   */
  setTimeout(timeout, listener) {
    super.setTimeout(timeout, listener)
    this.#connection.timeouts.onSet()
    return this
  }

  /**
   * @param {string} event
   * @param {(...args: any[]) => void} listener
   */
  on(event, listener) {
    if (event === 'data' || event === 'readable') this.#connection.handover.leaveToNode()
    return super.on(event, listener)
  }

  /**
   * @param {string} event
   * @param {(...args: any[]) => void} listener
   */
  addListener(event, listener) {
    return this.on(event, listener)
  }

  /**
   * @param {string} event
   * @param {(...args: any[]) => void} listener
   */
  prependListener(event, listener) {
    if (event === 'data' || event === 'readable') this.#connection.handover.leaveToNode()
    return super.prependListener(event, listener)
  }

  /** @param {BufferEncoding} [encoding] */
  setEncoding(encoding) {
    if (!this.#connection.isOnEngine) return super.setEncoding(encoding)
    throw nodeError('ERR_HTTP_SOCKET_ENCODING', 'Changing the socket encoding is not allowed per RFC7230 Section 3.')
  }

  setKeepAlive(isOn = false, delay = 0) {
    this.#connection.setKeepAlive(Boolean(isOn), Math.max(~~(delay / 1000), 0))
    return this
  }

  _read() {
    this.#connection.read()
  }

  /**
   * @param {Buffer | string} chunk
   * @param {BufferEncoding} encoding
   * @param {Callback} done
   */
  _write(chunk, encoding, done) {
    this.#connection.write(toBytes({ chunk, encoding }), done)
  }

  /**
   * @param {Write[]} writes
   * @param {Callback} done
   */
  _writev(writes, done) {
    this.#connection.write(Buffer.concat(writes.map(toBytes)), done)
  }

  /** @param {Callback} done */
  _final(done) {
    this.#connection.end(done)
  }

  /**
   * @param {Error | null} error
   * @param {Callback} done
   */
  _destroy(error, done) {
    this.#connection.destroy(this.#resets)
    done(error)
    nextTick(() => this.emit('close', Boolean(error)))
  }

  /** @param {Error} [error] */
  destroy(error) {
    if (this.timeout) this.setTimeout(0)
    return super.destroy(error)
  }

  resetAndDestroy() {
    this.#resets = true
    return this.destroy()
  }

  // An open connection keeps the process alive through its server.
  ref() {
    return this
  }

  unref() {
    return this
  }
}

/** @param {(socket: Socket) => unknown} get */
const computed = (get) => ({
  configurable: true,
  /** @this {Socket} */
  get() {
    return get(this)
  },
})

Object.defineProperties(Socket.prototype, {
  pending: computed((socket) => socket.destroyed),
  bytesRead: computed((socket) => socket[kConnection].bytesRead),
  bytesWritten: computed((socket) => socket[kConnection].bytesWritten),
  bufferSize: computed((socket) => socket.writableLength),
})

module.exports = { Socket, kConnection }

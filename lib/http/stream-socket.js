'use strict'
// The socket of one HTTP/2 or HTTP/3 request. Code that was written for HTTP/1 closes, times and watches
// a request through its socket, so those act on the stream. Everything else is the connection's.

const { EventEmitter } = require('node:events')
const { clearTimeout, LONGEST_TIMER, nextTick, setTimeout } = require('../core/timers')

const kStream = Symbol('stream')

/** @type {Set<string | symbol>} */
const OWN = new Set([
  ...Object.keys(EventEmitter.prototype),
  ...['destroy', 'destroySoon', 'resetAndDestroy', 'end', 'setTimeout', 'timeout'],
  ...['destroyed', 'closed', 'readable', 'writable'],
])

/** @type {ProxyHandler<any>} */
const FORWARDING = {
  get(stream, name, socket) {
    const owner = OWN.has(name) ? stream : stream.sharedSocket
    const value = owner[name]
    // An emitter's methods run on the proxy, which is then what their listeners get as `this`.
    if (typeof value !== 'function' || name in EventEmitter.prototype) return value
    return (/** @type {unknown[]} */ ...args) => {
      const result = value.apply(owner, args)
      return result === owner ? socket : result
    }
  },
  set: (stream, name, value) => Reflect.set(OWN.has(name) ? stream : stream.sharedSocket, name, value),
  has: (stream, name) => name in stream.sharedSocket,
  getPrototypeOf: (stream) => Object.getPrototypeOf(stream.sharedSocket),
}

class Stream extends EventEmitter {
  /** What the application sees. @type {any} */
  socket = new Proxy(this, FORWARDING)
  closed = false
  /** @type {number | undefined} */
  timeout
  #isCut = false
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  #reply

  /** @param {import('./reply').Reply} reply */
  constructor(reply) {
    super()
    this.#reply = reply
  }

  get sharedSocket() {
    return this.#reply.connection.socket
  }

  get destroyed() {
    return this.#isCut || this.sharedSocket.destroyed
  }

  get readable() {
    return !this.#isCut && this.sharedSocket.readable
  }

  get writable() {
    return !this.#isCut && this.sharedSocket.writable
  }

  /** @param {Error} [error] */
  destroy(error) {
    this.#isCut = true
    nextTick(() => this.#reply.exchange.abort(error))
    return this
  }

  resetAndDestroy() {
    return this.destroy()
  }

  /** A reply that has ended is still delivered. @param {unknown[]} args */
  end(...args) {
    const callback = args.at(-1)
    if (typeof callback === 'function') nextTick(callback)
    return this.#reply.ended ? this : this.destroy()
  }

  destroySoon() {
    this.end()
  }

  /**
   * @param {number} timeout
   * @param {() => void} [listener]
   */
  setTimeout(timeout, listener) {
    if (this.#reply.isSettled) return this
    clearTimeout(this.#timer)
    this.timeout = timeout
    this.#timer = timeout > 0 ? setTimeout(() => this.#expire(), Math.min(timeout, LONGEST_TIMER)).unref() : undefined
    if (listener) this.socket[timeout > 0 ? 'once' : 'off']('timeout', listener)
    // `server.timeout` gives way to a longer one, until the connection is idle.
    const common = this.sharedSocket.timeout
    if (common && !(timeout > 0 && timeout < common)) this.sharedSocket.setTimeout(0)
    return this
  }

  /** Bytes have moved. */
  touch() {
    this.#timer?.refresh()
  }

  #expire() {
    const { req, res, connection, ended } = this.#reply
    if (ended) return
    const { socket } = this
    const heard = [!req.complete && req.emit('timeout', socket), res.emit('timeout', socket)]
    if (!connection.state.server.emit('timeout', socket) && !heard.includes(true)) this.destroy()
    socket.emit('timeout')
  }

  /** @param {boolean} isCut whether the reply was given up */
  close(isCut) {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#isCut ||= isCut
    const { req } = this.#reply
    if (!isCut && !req.complete && !req.destroyed) return void req.once('close', () => this.close(false))
    this.closed = true
    if (this.listenerCount('close') > 0) nextTick(() => this.socket.emit('close', false))
  }
}

/**
 * Whoever listens for connections may look a request's socket up among them, and would keep every one
 * that is not there. Node's own listener is the first.
 * @param {import('node:http').Server} server
 */
const tracksConnections = (server) =>
  server.listenerCount('connection') > 1 || server.listenerCount('secureConnection') > 1

/** @param {import('./reply').Reply} reply */
function attachStream(reply) {
  const { req, res, connection } = reply
  reply.stream = req[kStream] = new Stream(reply)
  res.socket = reply.stream.socket
  if (tracksConnections(connection.state.server)) connection.socket.setMaxListeners(0)
  else req.socket = res.socket
}

module.exports = { Stream, attachStream, kStream }

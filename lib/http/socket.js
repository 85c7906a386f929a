'use strict'
// The socket that an application sees: one net.Socket for each connection, whose bytes are the
// engine's. It is silent while the connection speaks HTTP, and a true Duplex after an upgrade.

const net = require('node:net')
const { findField, parseAddress } = require('../core/fields')

/** @typedef {(error?: Error | null) => void} Callback */

class Socket extends net.Socket {
  /** @type {import('./node-internals').Response | null} */
  _httpMessage = null
  /** @type {object | undefined} */
  #peer

  /** @param {import('./link').Link} link */
  constructor(link) {
    super({ allowHalfOpen: true })
    // Not enumerable, or a logger that prints a request would print the engine's state.
    Object.defineProperty(this, 'link', { writable: true })
    this.link = link
    this.server = link.host.server
  }

  // net.Socket's address properties and `address()` read these two.
  _getpeername() {
    this.#peer ??= parseAddress(findField(this.link.facts, '\npeer:', 0)) ?? {}
    return this.#peer
  }

  _getsockname() {
    return parseAddress(findField(this.link.facts, '\nlocal:', 0)) ?? {}
  }

  _read() {
    this.link.read()
  }

  /**
   * @param {Buffer | string} data
   * @param {BufferEncoding} encoding
   * @param {Callback} done
   */
  _write(data, encoding, done) {
    this.link.write(toPiece(data, encoding), done)
  }

  /**
   * @param {{ chunk: Buffer | string, encoding: BufferEncoding }[]} writes
   * @param {Callback} done
   */
  _writev(writes, done) {
    const pieces = writes.map(({ chunk, encoding }) =>
      typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk,
    )
    this.link.write(Buffer.concat(pieces), done)
  }

  /** @param {Callback} done */
  _final(done) {
    this.link.end(done)
  }

  /**
   * @param {Error | null} error
   * @param {Callback} done
   */
  _destroy(error, done) {
    this.link.destroy()
    // Without a handle, this stops the timeout and emits `close`.
    super._destroy(error, done)
  }

  resetAndDestroy() {
    return this.destroy()
  }

  // The engine turns Nagle's algorithm off, and an open connection keeps the process alive through its server.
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
  bytesRead: computed((socket) => socket.link.bytesRead),
  bytesWritten: computed((socket) => socket.link.bytesWritten + socket.writableLength),
  bufferSize: computed((socket) => socket.writableLength),
})

/**
 * @param {Buffer | string} data
 * @param {BufferEncoding} encoding
 */
const toPiece = (data, encoding) =>
  typeof data === 'string' && encoding !== 'utf8' ? Buffer.from(data, encoding) : data

module.exports = { Socket }

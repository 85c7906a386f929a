'use strict'
// Descriptors from the engine, as Node's own handles. With one, a socket or a server can be wrapped in
// TLS, parsed by Node or sent to a child process.

const net = require('node:net')
const { kAsyncId, kConnections, kHandle, kServer } = require('../core/node-internals')

const kBefore = Symbol('before the handle')

/**
 * @param {number} descriptor the handle will close it
 * @param {object} owner
 */
function handleFor(descriptor, owner) {
  /** @type {any} */
  const donor = new net.Socket({ fd: descriptor, readable: false, writable: false })
  const handle = donor[kHandle]
  donor[kHandle] = null
  for (const key of Object.getOwnPropertySymbols(handle)) if (handle[key] === donor) handle[key] = owner
  return handle
}

/**
 * Calls `listener` first whenever the handle is closed, by whoever has it then.
 * @param {any} handle
 * @param {() => void} listener
 */
function beforeClose(handle, listener) {
  const { close } = handle
  handle.close = (/** @type {unknown[]} */ ...args) => {
    listener()
    return close.apply(handle, args)
  }
}

/** What a connection's socket becomes. It is never constructed. */
class Socket extends net.Socket {
  /**
   * @param {(Error & { syscall?: string }) | null} error
   * @param {(error?: Error | null) => void} done
   */
  _destroy(error, done) {
    Object(this)[kBefore].close()
    // A client's reset must not cost the process, though nobody listens for errors.
    const isUnheard = error?.syscall !== undefined && this.listenerCount('error') === 0
    super._destroy(isUnheard ? null : error, done)
  }
}

for (const name of ['bytesRead', 'bytesWritten']) {
  Object.defineProperty(Socket.prototype, name, {
    configurable: true,
    get() {
      return this[kBefore][name] + Reflect.get(net.Socket.prototype, name, this)
    },
  })
}

/**
 * Turns a connection's socket into one of Node's, which the application knows as the same object.
 * @param {import('./connection').HttpConnection} connection
 * @param {number} descriptor
 */
function makeReal(connection, descriptor) {
  const { bytesRead, bytesWritten, state } = connection
  const socket = Object.setPrototypeOf(connection.socket, Socket.prototype)
  const handle = handleFor(descriptor, socket)
  const close = () => connection.closeDetached()
  // `child.send` closes the handle, and never destroys the socket.
  beforeClose(handle, close)
  Object.defineProperty(socket, kBefore, { value: { bytesRead, bytesWritten, close } })
  Object.assign(socket, { [kHandle]: handle, [kAsyncId]: handle.getAsyncId(), [kServer]: state.server })
  state.server[kConnections]++
  socket._read(0)
}

module.exports = { handleFor, beforeClose, makeReal }

'use strict'
// The handle of a server on the engine. Node's own `close`, `ref` and `unref` act on it, and `child.send`
// and `listen` take it.

const { beforeClose, handleFor } = require('./real-socket')

/** @typedef {import('./server-state').ServerState} ServerState */

/**
 * For a server that the engine listens for. With a descriptor it is a real one, which never accepts.
 * @param {ServerState} state
 * @param {number | null} descriptor
 * @param {() => void} onClose
 */
function listenerHandle(state, descriptor, onClose) {
  const handle = descriptor === null ? { close() {} } : handleFor(descriptor, state.server)
  beforeClose(handle, onClose)
  return Object.assign(handle, { ref: () => state.setReferenced(true), unref: () => state.setReferenced(false) })
}

/**
 * For a server that Node listens for: on a descriptor, or on a port of a cluster. Its clients go to the
 * engine, or else to Node as before.
 * @param {any} handle
 * @param {(descriptor: number) => boolean} adopt
 * @param {() => void} onClose
 */
function divertClients(handle, adopt, onClose) {
  const { onconnection } = handle
  beforeClose(handle, onClose)
  handle.onconnection = (/** @type {number} */ error, /** @type {any} */ client) => {
    if (!error && adopt(client.fd)) client.close()
    else onconnection.call(handle, error, client)
  }
}

module.exports = { listenerHandle, divertClients }

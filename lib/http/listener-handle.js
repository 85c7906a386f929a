'use strict'
// The handle of a server that the engine listens for. Node's own `close`, `ref` and `unref` act on it.

/**
 * @param {import('./server-state').ServerState} state
 * @param {() => void} close
 */
function listenerHandle(state, close) {
  return { close, ref: () => state.setReferenced(true), unref: () => state.setReferenced(false) }
}

module.exports = { listenerHandle }

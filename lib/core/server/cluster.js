'use strict'
// node:cluster shares only Node's own sockets, so each of its workers binds the port for itself.
// This keeps the rest of its contract: the primary hears of `listen`, and `disconnect` closes the server.

const { isIP } = require('../ip-version')

/** Only a process with a channel to its parent can be one, which spares the others loading the module. */
const clusterWorker = () =>
  process.send &&
  /** @type {import('node:cluster').Cluster} */ (/** @type {unknown} */ (require('node:cluster'))).worker

/** Windows has no SO_REUSEPORT. */
const sharesPortsByDefault = () => process.platform !== 'win32' && clusterWorker() !== undefined

/**
 * Does nothing outside a cluster worker.
 * @param {import('./endpoint').Address} address
 * @param {() => void} close
 * @returns {() => void} undoes it
 */
function joinCluster({ host, port, path }, close) {
  const worker = clusterWorker()
  if (!worker?.isConnected()) return () => {}
  // What Node's own servers send. Process managers wait for it before they stop the previous process.
  const listening = {
    cmd: 'NODE_CLUSTER',
    act: 'listening',
    address: path ?? host,
    port,
    addressType: isIP(host) || -1,
  }
  worker.send(listening, () => {})
  worker.once('disconnect', close)
  return () => void worker.off('disconnect', close)
}

module.exports = { clusterWorker, sharesPortsByDefault, joinCluster }

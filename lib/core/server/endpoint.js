'use strict'
// Where a server listens: binding it, and describing it afterwards.

const { constants } = require('node:os')
const native = require('../../native')
const { isIP } = require('../ip-version')
const { loadTransports } = require('../tls/options')

const DEFAULT_BACKLOG = 4096

/**
 * @typedef {object} Endpoint
 * @property {number} [port]
 * @property {string} [host] every address, if left out
 * @property {string} [path] a Unix socket, in place of a port
 * @property {number} [backlog]
 * @property {boolean} [ipv6Only]
 * @property {boolean} [reusePort]
 * @property {boolean} [isForeign] somebody else listens there, and passes its clients to `adopt`
 * @property {(descriptor: number) => void} [onTwin] gets a second descriptor for the listener, and must close it
 *
 * @typedef {object} Address
 * @property {number} port 0 for a Unix socket
 * @property {string} host an IP address; empty for a Unix socket
 * @property {string} url
 * @property {string} [path]
 */

/** @param {Endpoint} endpoint */
const needsLookup = ({ host, path }) => path === undefined && Boolean(host) && !isIP(host ?? '')

/**
 * @param {Endpoint} endpoint
 * @returns {Promise<Endpoint>}
 */
async function lookUp(endpoint) {
  const { address } = await require('node:dns/promises').lookup(endpoint.host ?? '')
  return { ...endpoint, host: address }
}

/**
 * Throws an error shaped like Node's own for a failed `listen`.
 * @param {Endpoint} endpoint with an IP address for a host
 * @param {import('../options').Settings & Omit<import('../../native/binding').ServerOptions, 'transports'>} options
 * @param {import('../../native/binding').RouteTable} [routes]
 * @param {import('../../native/binding').MonitorShare} [monitor] given up if this fails
 */
function bind(
  { host, port, path, backlog, ipv6Only = false, reusePort = false, isForeign, onTwin },
  options,
  routes,
  monitor,
) {
  try {
    const transports = loadTransports(options)
    const endpoint = { host: host || undefined, port, path, backlog: backlog || DEFAULT_BACKLOG, ipv6Only, reusePort }
    try {
      if (isForeign) return { ...native.bind(null, { ...options, transports }, routes, monitor), host, port }
      const wantsTwin = onTwin !== undefined
      const bound = native.bind({ ...endpoint, wantsTwin }, { ...options, transports }, routes, monitor)
      if (bound.twin !== undefined) onTwin?.(bound.twin)
      return bound
    } catch (failure) {
      throw listenError(failure, endpoint)
    }
  } finally {
    monitor?.release()
  }
}

/**
 * @param {unknown} failure the engine's
 * @param {Endpoint} endpoint
 */
function listenError(failure, { host, port, path }) {
  const { code, message } = /** @type {Error & { code: keyof typeof constants.errno }} */ (failure)
  if (code.startsWith('UNODE_')) return /** @type {Error} */ (failure)
  const cause = message.replace(/ \(os error \d+\)$/, '').toLowerCase()
  const address = path ?? (host || '::')
  const error = new Error(`listen ${code}: ${cause} ${path ?? `${address}:${port ?? 0}`}`)
  return Object.assign(error, { code, errno: -constants.errno[code], syscall: 'listen', address, port: port ?? -1 })
}

/**
 * @param {import('../../native/binding').Bound} bound
 * @param {string | undefined} path
 * @param {string} scheme
 * @returns {Address}
 */
function describe({ host = '', port = 0 }, path, scheme) {
  if (path !== undefined) return { port, host, path, url: `${scheme}+unix://${encodeURIComponent(path)}` }
  let name = host.includes(':') ? `[${host}]` : host
  if (host === '::' || host === '0.0.0.0') name = 'localhost'
  return { port, host, url: `${scheme}://${name}:${port}` }
}

module.exports = { needsLookup, lookUp, bind, listenError, describe }

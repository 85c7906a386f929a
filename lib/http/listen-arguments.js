'use strict'
// The many ways of calling `listen`, as one endpoint.

const { inspect } = require('node:util')
const { clusterWorker } = require('../core/server/cluster')
const { kHandle } = require('../core/node-internals')
const { nodeError } = require('./node-error')

/** @param {unknown} value */
const isPath = (value) => typeof value === 'string' && !(Number(value) >= 0)

/** @param {unknown} port */
function checkPort(port) {
  const isNumeric = typeof port === 'number' || (typeof port === 'string' && port.trim() !== '')
  if (isNumeric && Number.isInteger(Number(port)) && Number(port) >= 0 && Number(port) <= 65535) return Number(port)
  const message = `options.port should be >= 0 and < 65536. Received ${inspect(port)}.`
  throw nodeError('ERR_SOCKET_BAD_PORT', message, RangeError)
}

/**
 * `null` for what only Node can listen on: a handle, a descriptor, a Windows pipe, an abstract socket, an
 * address with a zone, or whatever a cluster shares. That includes nonsense, for which Node has the error.
 * @param {any[]} args without the callback
 * @param {boolean} reusesPort by the server's own settings
 * @returns {(import('../core/server/endpoint').Endpoint & { signal?: AbortSignal, readableAll?: boolean, writableAll?: boolean }) | null}
 */
function toEndpoint(args, reusesPort) {
  const [first, second] = args
  let options = first
  if (isPath(first)) options = { path: first }
  else if (typeof first !== 'object' || first === null) {
    options = { port: first, host: typeof second === 'string' ? second : undefined }
  }
  if (options[kHandle] || options.handle || typeof options.fd === 'number') return null

  const { port, host, path, ipv6Only, reusePort, signal, readableAll, writableAll } = options
  const backlog = options.backlog ?? args.slice(1).find((value) => typeof value === 'number')
  const isShared = !options.exclusive && clusterWorker()
  if ((isShared && !reusePort && !reusesPort) || String(host).includes('%')) return null
  const isEphemeral = 'port' in options && (port === undefined || port === null)
  if (isEphemeral || typeof port === 'number' || typeof port === 'string') {
    const flags = { ipv6Only: Boolean(ipv6Only), reusePort: Boolean(reusePort) }
    return { port: checkPort(port ?? 0), host: host || undefined, backlog, signal, ...flags }
  }
  if (!isPath(path) || isShared || process.platform === 'win32' || path.startsWith('\0')) return null
  return { path, backlog, signal, readableAll, writableAll }
}

module.exports = { toEndpoint }

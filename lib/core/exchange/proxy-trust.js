'use strict'
// What a request says of its client, as far as `trustProxy` allows it to be believed.
//
// Each proxy appends the address that it heard from, so `X-Forwarded-For` is read from the right,
// and only for as long as whoever wrote the entry is trusted.

const { isIP } = require('../ip-version')

/**
 * @typedef {boolean | number | readonly string[]} TrustProxy
 * @typedef {import('./request-head').RequestHead} RequestHead
 */

const NAMED_RANGES = new Map([
  ['loopback', ['127.0.0.0/8', '::1']],
  ['linklocal', ['169.254.0.0/16', 'fe80::/10']],
  ['uniquelocal', ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7']],
])

/** @type {WeakMap<readonly string[], import('node:net').BlockList>} */
const compiled = new WeakMap()

/** @param {string} address */
const familyOf = (address) => (address.includes(':') ? 'ipv6' : 'ipv4')

/** @param {string} range an address, with or without a prefix length */
function parseRange(range) {
  const [, address = '', length] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(range) ?? []
  const bits = isIP(address) === 4 ? 32 : 128
  const prefix = Number(length ?? bits)
  return isIP(address) && prefix <= bits ? { address, prefix } : null
}

/**
 * The peers that are trusted as the nearest proxy.
 * @param {TrustProxy} trust
 */
function trustedRanges(trust) {
  const texts = typeof trust === 'object' ? trust : trust ? ['0.0.0.0/0', '::/0'] : []
  return texts.flatMap((text) => NAMED_RANGES.get(text) ?? text).flatMap((text) => parseRange(text) ?? [])
}

/** @param {readonly string[]} ranges */
function compile(ranges) {
  const list = new (require('node:net').BlockList)()
  for (const { address, prefix } of trustedRanges(ranges)) list.addSubnet(address, prefix, familyOf(address))
  compiled.set(ranges, list)
  return list
}

/**
 * @param {TrustProxy} trust
 * @param {string} address empty for the peer of a Unix socket, which counts as loopback
 * @param {number} hop 0 for the peer
 */
function trusts(trust, address, hop) {
  if (typeof trust === 'boolean') return trust
  if (typeof trust === 'number') return hop < trust
  return (compiled.get(trust) ?? compile(trust)).check(address || '127.0.0.1', familyOf(address))
}

/**
 * As `trustedRanges`, in the engine's notation.
 * @param {TrustProxy} trust
 */
const trustedPeers = (trust) => trustedRanges(trust).map(({ address, prefix }) => `${address}/${prefix}`)

/**
 * Some proxies add a port, or give an IPv4 address in its IPv6 form.
 * @param {string} entry
 */
function bareAddress(entry) {
  const text = entry.trim()
  const match = /^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/.exec(text)
  const address = (match?.[1] ?? match?.[2] ?? text).replace(/^::ffff:(?=\d+\.)/i, '')
  return isIP(address) ? address : null
}

/**
 * The nearest address that is not a trusted proxy, and the number of proxies before it.
 * @param {RequestHead} request
 * @param {TrustProxy} trust
 */
function trace(request, trust) {
  let address = request.peer?.address ?? ''
  let proxies = 0
  const entries = request.header('x-forwarded-for')?.split(',') ?? []
  while (trusts(trust, address, proxies)) {
    proxies++
    const next = bareAddress(entries.pop() ?? '')
    if (next === null) break
    address = next
  }
  return { address, proxies }
}

/**
 * Always an IP address, or empty for the peer of a Unix socket.
 * @param {RequestHead} request
 * @param {TrustProxy} trust
 */
const clientAddress = (request, trust) => (trust ? trace(request, trust).address : (request.peer?.address ?? ''))

/**
 * What the outermost trusted proxy put in a header, whether proxies replace it or append to it.
 * @param {RequestHead} request
 * @param {TrustProxy} trust
 * @param {string} name such as `x-forwarded-host`
 */
function forwardedValue(request, trust, name) {
  const values = trust ? request.header(name)?.split(',') : undefined
  if (values === undefined) return undefined
  const { proxies } = trace(request, trust)
  return proxies === 0 ? undefined : values[Math.max(values.length - proxies, 0)].trim() || undefined
}

/**
 * @param {RequestHead} request
 * @param {TrustProxy} trust
 * @returns {'http' | 'https'}
 */
function clientProtocol(request, trust) {
  const forwarded = forwardedValue(request, trust, 'x-forwarded-proto')?.toLowerCase()
  // Some proxies name a WebSocket handshake by its own scheme.
  if (forwarded === 'https' || forwarded === 'wss') return 'https'
  if (forwarded === 'http' || forwarded === 'ws') return 'http'
  return request.secure ? 'https' : 'http'
}

/** @type {import('../options').Rule} */
const trustProxyRule = {
  expects: `true, false, a hop count, or a list of addresses, ranges such as '10.0.0.0/8' and the names ${[...NAMED_RANGES.keys()].join(', ')}`,
  accepts: (value) =>
    typeof value === 'boolean' ||
    (Number.isInteger(value) && Number(value) >= 0) ||
    (Array.isArray(value) &&
      value.every((range) => typeof range === 'string' && (NAMED_RANGES.has(range) || parseRange(range) !== null))),
}

module.exports = { clientAddress, clientProtocol, forwardedValue, trustedPeers, trustProxyRule }

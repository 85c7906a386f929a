'use strict'
// The `compression` of a behaviour, and the permessage-deflate agreement (RFC 7692) that follows from it.

const { MAX_WINDOW_BITS, MIN_WINDOW_BITS } = require('../exchange/records')

/** The values of uWebSockets.js. The mask 0x0f0 holds a compressor's window bits, and 0xf00 a decompressor's. */
const constants = Object.freeze({
  DISABLED: 0,
  SHARED_COMPRESSOR: 0x001,
  SHARED_DECOMPRESSOR: 0x100,
  DEDICATED_COMPRESSOR: 0x0f8,
  DEDICATED_COMPRESSOR_3KB: 0x091,
  DEDICATED_COMPRESSOR_4KB: 0x092,
  DEDICATED_COMPRESSOR_8KB: 0x0a3,
  DEDICATED_COMPRESSOR_16KB: 0x0b4,
  DEDICATED_COMPRESSOR_32KB: 0x0c5,
  DEDICATED_COMPRESSOR_64KB: 0x0d6,
  DEDICATED_COMPRESSOR_128KB: 0x0e7,
  DEDICATED_COMPRESSOR_256KB: 0x0f8,
  DEDICATED_DECOMPRESSOR: 0xf00,
  DEDICATED_DECOMPRESSOR_512B: 0x900,
  DEDICATED_DECOMPRESSOR_1KB: 0xa00,
  DEDICATED_DECOMPRESSOR_2KB: 0xb00,
  DEDICATED_DECOMPRESSOR_4KB: 0xc00,
  DEDICATED_DECOMPRESSOR_8KB: 0xd00,
  DEDICATED_DECOMPRESSOR_16KB: 0xe00,
  DEDICATED_DECOMPRESSOR_32KB: 0xf00,
})

/** What each parameter of an offer may have for a value. */
const PARAMETERS = new Map([
  ['server_no_context_takeover', /^$/],
  ['client_no_context_takeover', /^$/],
  ['server_max_window_bits', /^(9|1[0-5])$/],
  ['client_max_window_bits', /^(|[89]|1[0-5])$/],
])

/** @param {unknown} value one compressor and one decompressor, either of which may be left out */
function isCompression(value) {
  const known = /** @type {number[]} */ (Object.values(constants))
  return (
    typeof value === 'number' &&
    value === (value & 0xfff) &&
    known.includes(value & 0x0ff) &&
    known.includes(value & 0xf00)
  )
}

/**
 * `null` for another extension, or for an offer that must be declined.
 * @param {string} offer
 */
function parseOffer(offer) {
  const [extension, ...given] = offer.split(';').map((part) => part.trim())
  if (extension.toLowerCase() !== 'permessage-deflate') return null
  /** @type {Map<string, string>} */
  const parameters = new Map()
  for (const parameter of given) {
    const [, name = '', , value = ''] = /^(\w+)(?:\s*=\s*("?)(\d+)\2)?$/.exec(parameter.toLowerCase()) ?? []
    if (parameters.has(name) || !PARAMETERS.get(name)?.test(value)) return null
    parameters.set(name, value)
  }
  return parameters
}

/**
 * The `Sec-WebSocket-Extensions` of the reply, if one of the client's offers can be taken.
 * @param {string} offers
 * @param {number} compression
 */
function negotiateDeflate(offers, compression) {
  if (compression === constants.DISABLED) return undefined
  const offer = offers.split(',').map(parseOffer).find(Boolean)
  if (!offer) return undefined
  const terms = ['permessage-deflate']
  for (const [side, ownBits] of /** @type {const} */ ([
    ['server', (compression >> 4) & 15],
    ['client', compression >> 8],
  ])) {
    const isShared = ownBits < MIN_WINDOW_BITS
    if (isShared || offer.has(`${side}_no_context_takeover`)) terms.push(`${side}_no_context_takeover`)
    const offered = offer.get(`${side}_max_window_bits`)
    const bits = Math.min(Number(offered || MAX_WINDOW_BITS), isShared ? MAX_WINDOW_BITS : ownBits)
    // The server must answer a limit on its own window, and may limit the client's only if asked.
    const isNamed =
      side === 'server'
        ? offered !== undefined || bits < MAX_WINDOW_BITS
        : offered !== undefined && bits >= MIN_WINDOW_BITS && bits < MAX_WINDOW_BITS
    if (isNamed) terms.push(`${side}_max_window_bits=${bits}`)
  }
  return terms.join('; ')
}

module.exports = { constants, isCompression, negotiateDeflate }

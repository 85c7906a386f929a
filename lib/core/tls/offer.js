'use strict'
// The versions, cipher suites and groups that Node's settings allow.
//
// `ciphers` is a small language, and several settings overlap. So nothing here interprets them:
// Node's own OpenSSL writes a ClientHello under those settings, and the hello lists the outcome.

const { constants } = require('node:crypto')
const { Duplex } = require('node:stream')
const tls = require('node:tls')
const { hasFlag } = require('../flags')
const { CIPHERS } = require('./session')

const SUPPORTED_GROUPS = 10
const SUPPORTED_VERSIONS = 43
const [TLS_1_2, TLS_1_3] = [0x303, 0x304]
/** X25519, P-256 and P-384. */
const GROUPS = [29, 23, 24]
/** TLS_EMPTY_RENEGOTIATION_INFO_SCSV is listed among the suites, but is only a flag. */
const RENEGOTIATION_SIGNAL = 0xff
/** Node's servers do not use these without `dhparam`. */
const DHE_SUITES = [0x33, 0x39, 0x67, 0x6b, 0x9e, 0x9f, 0xccaa]

/**
 * @typedef {Pick<tls.SecureContextOptions,
 *   'ciphers' | 'dhparam' | 'ecdhCurve' | 'honorCipherOrder' | 'maxVersion' | 'minVersion' | 'secureOptions' | 'secureProtocol'
 * >} Tuning
 *
 * @typedef {Pick<import('../../native/binding').TlsMaterial, 'tls12' | 'tls13' | 'cipherSuites' | 'groups' | 'prefersOwnOrder'>} Offer
 */

/**
 * `tuning`, with the process's defaults of this moment for what it leaves out.
 * @param {Tuning} tuning
 * @returns {Tuning}
 */
const withDefaults = (tuning) => ({
  ...tuning,
  ciphers: tuning.ciphers || tls.DEFAULT_CIPHERS,
  ecdhCurve: tuning.ecdhCurve ?? tls.DEFAULT_ECDH_CURVE,
  ...(!tuning.secureProtocol && {
    minVersion: tuning.minVersion ?? tls.DEFAULT_MIN_VERSION,
    maxVersion: tuning.maxVersion ?? tls.DEFAULT_MAX_VERSION,
  }),
})

/**
 * Whether this is the list that the runtime came with.
 * @param {string | undefined} ciphers
 */
function isBuiltIn(ciphers) {
  if (process.versions.bun || process.versions.deno) return ciphers === tls.DEFAULT_CIPHERS
  // Some builds amend the core list. Node's test runner passes the flag, with the core list.
  const amended = hasFlag('--tls-cipher-list') ? [] : [constants.defaultCipherList]
  return [constants.defaultCoreCipherList, ...amended].some((list) => list === ciphers)
}

/** @param {Buffer} bytes */
const numbersIn = (bytes) => Array.from({ length: bytes.length / 2 }, (_, index) => bytes.readUInt16BE(index * 2))

/**
 * Throws what Node throws for such settings.
 * @param {Tuning} tuning
 */
function helloUnder({ dhparam, ...tuning }) {
  /** @type {Buffer[]} */
  const written = []
  const socket = new Duplex({ read() {}, write: (bytes) => void written.push(Buffer.from(bytes)) })
  const secureProtocol = tuning.secureProtocol?.replace('_server_', '_')
  // An empty `ca` saves loading the root certificates.
  const secureContext = tls.createSecureContext({ ...tuning, secureProtocol, ca: [] })
  tls
    .connect({ socket, secureContext })
    .on('error', () => {})
    .destroy()
  // Settings that allow no handshake give an alert, or nothing.
  const [hello] = written
  if (hello?.[0] !== 0x16) return { suites: [], groups: [], versions: [] }

  // Past the record's header, the message's, the version and the random bytes.
  let at = 43
  const take = (/** @type {number} */ width) => {
    const start = at + width
    at = start + hello.readUIntBE(at, width)
    return hello.subarray(start, at)
  }
  const [, suites] = [take(1), take(2), take(1)]
  const extensions = new Map()
  for (at += 2; at < hello.length; ) {
    const kind = hello.readUInt16BE(at)
    at += 2
    extensions.set(kind, take(2))
  }
  const listed = (/** @type {number} */ kind, /** @type {number} */ width) =>
    extensions.has(kind) ? numbersIn(extensions.get(kind).subarray(width)) : undefined
  return {
    suites: numbersIn(suites).filter((suite) => suite !== RENEGOTIATION_SIGNAL),
    groups: listed(SUPPORTED_GROUPS, 2) ?? [],
    versions: listed(SUPPORTED_VERSIONS, 1) ?? [hello.readUInt16BE(9)],
  }
}

/**
 * What the engine offers under these settings, and the setting, if any, that also asks for something that it lacks.
 * @param {Tuning} given
 * @returns {{ offer: Offer, beyond?: string }}
 */
function offerUnder(given) {
  const tuning = withDefaults(given)
  const { ciphers, ecdhCurve, minVersion, maxVersion, secureOptions, secureProtocol, honorCipherOrder } = tuning
  const hasOwnCiphers = !isBuiltIn(ciphers)
  const hasOwnGroups = ecdhCurve !== 'auto'
  const prefersOwnOrder = Boolean(honorCipherOrder ?? hasOwnCiphers)
  if (
    !(hasOwnCiphers || hasOwnGroups || secureOptions || secureProtocol || honorCipherOrder || process.env.OPENSSL_CONF)
  ) {
    const tls13 = maxVersion === 'TLSv1.3'
    return { offer: { tls12: minVersion !== 'TLSv1.3' && (tls13 || maxVersion === 'TLSv1.2'), tls13, prefersOwnOrder } }
  }

  const { suites, groups, versions } = helloUnder(tuning)
  const cipherSuites = suites.filter((suite) => CIPHERS.has(suite.toString(16)))
  const ownGroups = groups.filter((group) => GROUPS.includes(group))
  /** @param {number} version */
  const speaks = (version) =>
    versions.includes(version) &&
    ownGroups.length > 0 &&
    cipherSuites.some((suite) => (suite >> 8 === 0x13) === (version === TLS_1_3))
  const offer = { tls12: speaks(TLS_1_2), tls13: speaks(TLS_1_3), cipherSuites, groups: ownGroups, prefersOwnOrder }

  const used = suites.filter((suite) => tuning.dhparam || !DHE_SUITES.includes(suite))
  if (hasOwnCiphers && (used.length > cipherSuites.length || ciphers?.includes('@SECLEVEL'))) {
    return { offer, beyond: 'ciphers' }
  }
  return hasOwnGroups && groups.length > ownGroups.length ? { offer, beyond: 'ecdhCurve' } : { offer }
}

module.exports = { offerUnder, withDefaults }

'use strict'
// The options of node:https as the option `tls`, and the reasons why some cannot be.

const { constants, createHash, getFips, randomBytes } = require('node:crypto')
const { hasFlag } = require('../flags')
const { MAX_INT32 } = require('../options')
const { offerUnder, withDefaults } = require('./offer')
const { TLS_RULES, kNode } = require('./options')

/** OpenSSL's, in seconds. */
const SESSION_TIMEOUT = 7200

/** They change who is served or how, and the engine has nothing like them. */
const LACKING = [
  'ALPNCallback',
  'allowPartialTrustChain',
  'clientCertEngine',
  'enableTrace',
  'privateKeyEngine',
  'privateKeyIdentifier',
  'pskCallback',
  'pskIdentityHint',
  'secureContext',
  'sigalgs',
]

const LACKING_FLAGS = ['--openssl-config', '--openssl-shared-config', '--tls-keylog', '--trace-tls']

/** The bits of `secureOptions` that choose versions, or ask for what the engine does anyway. */
const KNOWN_BITS = [
  'ALL',
  'CIPHER_SERVER_PREFERENCE',
  'NO_COMPRESSION',
  'NO_RENEGOTIATION',
  'NO_SESSION_RESUMPTION_ON_RENEGOTIATION',
  'NO_SSLv2',
  'NO_SSLv3',
  'NO_TLSv1',
  'NO_TLSv1_1',
  'NO_TLSv1_2',
  'NO_TLSv1_3',
].reduce((bits, name) => bits | BigInt(Reflect.get(constants, `SSL_OP_${name}`) ?? 0), 0n)

/**
 * @param {Record<string, any>} options
 * @returns {import('./offer').Tuning}
 */
function tuningOf({ ciphers, dhparam, ecdhCurve, minVersion, maxVersion, secureOptions, secureProtocol, ...rest }) {
  const honorCipherOrder = secureOptions & constants.SSL_OP_CIPHER_SERVER_PREFERENCE ? true : rest.honorCipherOrder
  const versions = { minVersion: minVersion || undefined, maxVersion: maxVersion || undefined }
  return withDefaults({ ciphers, dhparam, ecdhCurve, ...versions, secureOptions, secureProtocol, honorCipherOrder })
}

/**
 * Why the engine would let in someone whom Node would not, or could not serve at all.
 * @param {Record<string, any>} options
 */
function obstacleIn(options) {
  const lacking = LACKING.find((name) => options[name])
  if (lacking) return `The engine has no "${lacking}"`
  // JavaScript's `|` makes a negative number of the highest bit.
  if (BigInt.asUintN(32, BigInt(options.secureOptions || 0)) & ~KNOWN_BITS) {
    return 'The engine lacks one of the bits in "secureOptions"'
  }
  return undefined
}

/**
 * As `obstacleIn`, and also why it would turn away someone whom these options let in.
 * @param {Record<string, any>} options which Node has checked
 */
function differenceIn(options) {
  const flag = getFips() ? '--enable-fips' : LACKING_FLAGS.find(hasFlag)
  const obstacle = obstacleIn(options) ?? (flag && `The engine has no ${flag}`)
  if (obstacle) return obstacle
  const { offer, beyond } = offerUnder(tuningOf(options))
  if (beyond) return `The engine lacks some of what "${beyond}" or its default allows`
  return offer.tls12 || offer.tls13 ? undefined : 'The engine speaks only TLSv1.2 and TLSv1.3'
}

/**
 * @param {Record<string, any>} options
 * @returns {import('../../native/binding').TlsMaterial['ticketKey']}
 */
function ticketKeyOf({ ticketKeys, sessionIdContext = '', sessionTimeout }) {
  if (!ticketKeys && !sessionTimeout) return undefined
  const keys = ticketKeys ?? randomBytes(48)
  const secret = createHash('sha256').update(keys).update(String(sessionIdContext)).digest()
  return { secret, lifetime: sessionTimeout || SESSION_TIMEOUT }
}

/**
 * The options that have the same name and meaning in both.
 * @param {Record<string, any>} options
 * @returns {import('../../../types/tls').TlsOptions}
 */
function sharedOptions({ minVersion, maxVersion, ...options }) {
  const tls = Object.fromEntries(
    Object.entries(options).filter(([name, value]) => Object.hasOwn(TLS_RULES, name) && value),
  )
  if (tls.requestCert) tls.requestCert = true
  if (options.rejectUnauthorized !== undefined) tls.rejectUnauthorized = options.rejectUnauthorized !== false
  if (tls.handshakeTimeout) tls.handshakeTimeout = Math.min(Math.max(Math.ceil(tls.handshakeTimeout), 0), MAX_INT32)
  return tls
}

/**
 * For options in which there is no obstacle.
 * @param {Record<string, any>} options
 * @returns {import('./options').Tls}
 */
const tlsFromNode = (options) => ({
  ...sharedOptions(options),
  [kNode]: { tuning: tuningOf(options), ticketKey: ticketKeyOf(options) },
})

module.exports = { tlsFromNode, sharedOptions, tuningOf, ticketKeyOf, obstacleIn, differenceIn, LACKING, LACKING_FLAGS }

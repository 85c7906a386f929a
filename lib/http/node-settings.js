'use strict'
// Everything that a program can set on Node's servers, each with what becomes of it here. A test
// compares these lists with the running Node, so that nothing new is passed over.

const { hasFlag } = require('../core/flags')
const { stepAside } = require('./step-aside')

/** @typedef {import('./server').EngineServer} EngineServer */

/** @param {string} names */
const list = (names) => names.trim().split(/\s+/)

/** The engine does as Node does, or steps aside for a value that it cannot serve. */
const HONOURED = list(`
  IncomingMessage ServerResponse headersTimeout highWaterMark httpAllowHalfOpen joinDuplicateHeaders keepAliveTimeout
  keepAlive keepAliveInitialDelay keepAliveTimeoutBuffer maxConnections maxHeaderSize maxHeadersCount maxRequestsPerSocket rejectNonStandardBodyWrites
  requestTimeout requireHostHeader shouldUpgradeCallback timeout uniqueHeaders
  address close closeAllConnections closeIdleConnections getConnections listen listening ref setTimeout unref
  backlog exclusive fd handle host ipv6Only path port readableAll reusePort signal writableAll
  http.STATUS_CODES http.maxHeaderSize --max-http-header-size

  ALPNProtocols SNICallback ca cert ciphers crl dhparam ecdhCurve handshakeTimeout honorCipherOrder key maxVersion minVersion
  passphrase pfx rejectUnauthorized requestCert secureOptions secureProtocol sessionIdContext sessionTimeout ticketKeys
  addContext getTicketKeys setOptions setSecureContext setTicketKeys
  tls.DEFAULT_CIPHERS tls.DEFAULT_ECDH_CURVE tls.DEFAULT_MAX_VERSION tls.DEFAULT_MIN_VERSION tls.setDefaultCACertificates
  --tls-cipher-list --tls-max-v1.2 --tls-max-v1.3 --tls-min-v1.0 --tls-min-v1.1 --tls-min-v1.2 --tls-min-v1.3
  --enable-fips --force-fips --openssl-legacy-provider --use-bundled-ca --use-openssl-ca --use-system-ca
`)

/** They change neither who is let in nor what is sent. */
const HARMLESS = [
  // Tuning of sockets, buffers and timers.
  ...list(`
    allowHalfOpen connectionsCheckingInterval dropMaxConnection noDelay
    optimizeEmptyRequests http.setMaxIdleHTTPParsers --http-parser certificateCompression singleUse
  `),
  // The engine never renegotiates.
  ...list('tls.CLIENT_RENEG_LIMIT tls.CLIENT_RENEG_WINDOW'),
  // For other modules.
  ...list('--allow-openssl-store --enable-fips-indicator-events --experimental-dtls'),
  // For clients.
  ...list('http.setGlobalProxyFromEnv net.setDefaultAutoSelectFamily net.setDefaultAutoSelectFamilyAttemptTimeout'),
]

/**
 * Properties, most of which an option sets, and the values for which a server steps aside.
 * @type {Record<string, (value: any) => unknown>}
 */
const PROPERTIES_LEFT = {
  blockList: Boolean,
  insecureHTTPParser: Boolean,
  httpValidation: (value) => value !== undefined && value !== 'strict',
}

/** On an HTTPS server. `core/tls/from-node.js` has the options and flags of TLS that the engine lacks. */
const TLS_PROPERTIES_LEFT = { ALPNCallback: Boolean, pauseOnConnect: Boolean }
const TLS_EVENTS_LEFT = ['keylog', 'newSession', 'OCSPRequest', 'resumeSession']

const FLAGS_LEFT = ['--insecure-http-parser']

/**
 * Calls `check` with the property's value, now and before each change. If it throws, the value stays.
 * @param {EngineServer} server
 * @param {string} name
 * @param {(value: any) => void} check
 */
function watch(server, name, check) {
  let value = server[name]
  check(value)
  Object.defineProperty(server, name, {
    configurable: true,
    enumerable: Object.hasOwn(server, name),
    get: () => value,
    set(next) {
      check(next)
      value = next
    },
  })
}

/**
 * Has the server step aside for these properties, now or when they are set.
 * @param {EngineServer} server
 * @param {typeof PROPERTIES_LEFT} properties
 */
function watchProperties(server, properties) {
  for (const [name, isLeft] of Object.entries(properties)) {
    watch(server, name, (value) => isLeft(value) && stepAside(server, `The engine has no "${name}"`))
  }
}

/**
 * For the settings that every server has.
 * @param {EngineServer} server
 */
function watchSettings(server) {
  watchProperties(server, PROPERTIES_LEFT)
  const [flag] = FLAGS_LEFT
  if (server.insecureHTTPParser === undefined && hasFlag(flag)) stepAside(server, `The engine has no ${flag}`)
}

const CLASSED = [
  ...HONOURED,
  ...HARMLESS,
  ...Object.keys({ ...PROPERTIES_LEFT, ...TLS_PROPERTIES_LEFT }),
  ...FLAGS_LEFT,
]

module.exports = { CLASSED, TLS_PROPERTIES_LEFT, TLS_EVENTS_LEFT, watchSettings, watchProperties, watch }

'use strict'
// The options `tls`, `http2` and `http3`: what they accept, and how uWebSockets.js's names map to them.
// Files and PEM are read only at `listen` and at a renewal, and the addon is loaded no sooner.

const { isKeyObject } = require('node:util').types
const { boolean, callable, checkOptions, duration, invalidOption, location, oneOf, text } = require('../options')
const { tlsSession } = require('./session')

/**
 * @typedef {import('../../../types/tls').TlsOptions} TlsOptions
 * @typedef {import('../options').Rule} Rule
 *
 * @typedef {[name: string, options: Record<string, any>]} NamedContext
 *
 * @typedef {object} NodeExtras what the options of other APIs say, and `tls` has no name for
 * @property {import('./offer').Tuning} [tuning]
 * @property {import('../../native/binding').TlsMaterial['ticketKey']} [ticketKey]
 * @property {NamedContext[]} [contexts] they come before `sni`, and the first that matches is served
 * @property {boolean} [followsNode] as in node:tls, a key may come later, and clients have default authorities
 *
 * @typedef {TlsOptions & { [kNode]?: NodeExtras }} Tls
 */

const kNode = Symbol('node:tls')

// A program may make its contexts for `SNICallback` before its server. node:tls is too slow to load for all.
if (Reflect.get(process, 'moduleLoadList')?.includes('NativeModule tls')) require('./secure-contexts').noteContexts()

const SOURCES = ['key', 'cert', 'ca', 'crl']
/** When a renewal gives one of a pair, the other is dropped. */
const RIVALS = [
  ...SOURCES.map((name) => [name, `${name}File`]),
  ...['key', 'keyFile', 'cert', 'certFile'].map((name) => [name, 'pfx']),
  ...['minVersion', 'maxVersion'].map((name) => [name, 'secureProtocol']),
]
const SERVER_NAME = /^(\*\.)?[\w-]+(\.[\w-]+)*$/

/** @param {unknown} value */
const isPem = (value) => typeof value === 'string' || ArrayBuffer.isView(value)

/** @param {unknown} value */
const isKey = (value) => isPem(value) || isKeyObject(value) || isPem(Object(value).pem)

/** @type {Rule} */
const pem = { expects: 'PEM as text or bytes, or a list of those', accepts: (value) => [value].flat().every(isPem) }

/** @type {Record<string, Rule>} */
const IDENTITY_RULES = {
  key: { expects: pem.expects, accepts: (value) => [value].flat().every(isKey) },
  keyFile: location,
  cert: pem,
  certFile: location,
  ca: pem,
  caFile: location,
  pfx: {
    expects: 'the bytes of a PKCS #12 file, or a list of those or of { buf, passphrase }',
    accepts: (value) => [value].flat().every((each) => ArrayBuffer.isView(Object(each).buf ?? each)),
  },
  passphrase: text,
}

/** @type {Record<string, Rule>} */
const TLS_RULES = {
  ...IDENTITY_RULES,
  sni: { expects: 'an object with a certificate for each name', accepts: (value) => Object(value) === value },
  SNICallback: callable,
  requestCert: boolean,
  rejectUnauthorized: boolean,
  crl: pem,
  crlFile: location,
  minVersion: oneOf('TLSv1.2', 'TLSv1.3'),
  maxVersion: oneOf('TLSv1.2', 'TLSv1.3'),
  handshakeTimeout: duration,
}

/**
 * @param {Record<string, any>} options
 * @param {Record<string, Rule>} rules
 * @param {string} prefix
 */
function checkSources(options, rules, prefix) {
  checkOptions(options, rules, prefix)
  const twice = SOURCES.find((name) => options[name] !== undefined && options[`${name}File`] !== undefined)
  if (twice) throw invalidOption(`Give either "${prefix}${twice}" or "${prefix}${twice}File", not both`)
}

/**
 * @param {object} identity
 * @param {string} prefix
 */
const checkIdentity = (identity, prefix) => checkSources(identity, IDENTITY_RULES, prefix)

/** @param {TlsOptions} tls */
function checkTls(tls) {
  checkSources(tls, TLS_RULES, 'tls.')
  if (tls.SNICallback) require('./secure-contexts').noteContexts()
  for (const [name, identity] of Object.entries(tls.sni ?? {})) {
    if (!SERVER_NAME.test(name)) throw invalidOption(`"${name}" in "tls.sni" must be a host name, or *. and one`)
    checkIdentity(identity, `tls.sni['${name}'].`)
  }
}

/** @param {import('../options').Settings} settings */
function checkTransports({ tls, http3 }) {
  if (tls !== undefined) checkTls(tls)
  else if (http3) throw invalidOption('The option "http3" needs "tls"')
}

/**
 * node:crypto is loaded only by a server that needs it.
 * @param {TlsOptions} tls
 */
const load = (tls) => require('./material').loadTls(tls)

/**
 * @param {import('../options').Settings} settings
 * @returns {import('../../native/binding').TransportOptions}
 */
const loadTransports = ({ tls, http2, http3 = false }) => ({
  tls: tls && load(tls),
  http2: tls ? http2 !== false : http2 === 'cleartext',
  http3,
})

/** @param {object} options */
const withoutAbsent = (options) => Object.fromEntries(Object.entries(options).filter(([, value]) => value != null))

/**
 * @param {Record<string, any>} current
 * @param {Record<string, any>} changes
 * @returns {Record<string, any>}
 */
function laidOver(current, changes) {
  const [kept, given] = [withoutAbsent(current), withoutAbsent(changes)]
  for (const [one, other] of RIVALS) {
    if (one in given) delete kept[other]
    if (other in given) delete kept[one]
  }
  return { ...kept, ...given }
}

/**
 * Has new handshakes use `current` with `changes`, and gives those options. A throw changes nothing.
 * @param {Tls | undefined} current
 * @param {Tls} changes
 * @param {number} [attachment] of the server, if it is listening
 * @returns {Tls}
 */
function renewTls(current, changes, attachment = 0) {
  if (current === undefined) throw invalidOption('setSecureContext() needs a server that was given the option "tls"')
  checkTls(changes)
  /** @type {Tls} */
  const renewed = { ...laidOver(current, changes), [kNode]: { ...current[kNode], ...changes[kNode] } }
  require('../../native').renewTls(attachment, load(renewed))
  return renewed
}

/**
 * `tls` for uWebSockets.js's `AppOptions`, or `undefined` if they name neither key nor certificate.
 * There, a CA file has clients asked for a certificate, and does not make them show one.
 * @param {Record<string, any>} [options]
 * @returns {Tls | undefined}
 */
function tlsFromUws({ key_file_name, cert_file_name, ca_file_name, passphrase, ssl_ciphers } = {}) {
  if (!key_file_name && !cert_file_name) return undefined
  /** @param {any} value a string, or its bytes */
  const decoded = (value) => (value ? Buffer.from(value).toString() : undefined)
  const tls = withoutAbsent({
    keyFile: decoded(key_file_name),
    certFile: decoded(cert_file_name),
    passphrase: decoded(passphrase),
    ...(ca_file_name && { caFile: decoded(ca_file_name), requestCert: true, rejectUnauthorized: false }),
  })
  return ssl_ciphers ? { ...tls, [kNode]: { tuning: { ciphers: decoded(ssl_ciphers) } } } : tls
}

module.exports = {
  checkTransports,
  checkIdentity,
  loadTransports,
  renewTls,
  laidOver,
  tlsFromUws,
  tlsSession,
  TLS_RULES,
  kNode,
}

'use strict'
// Keys and certificates, from PEM or files to the DER that the engine takes. node:crypto decodes
// them, since it reads every form of key that node:tls does.

const { KeyObject, X509Certificate, createPrivateKey } = require('node:crypto')
const { readFileSync } = require('node:fs')
const { codedError, messageOf } = require('../errors')

const MAX_CHAIN = 10

/**
 * @typedef {import('../../../types/tls').TlsIdentity} Identity
 * @typedef {import('../../../types/tls').TlsOptions} TlsOptions
 * @typedef {import('../../../types/tls').Pem} Pem
 */

/**
 * @param {string} message
 * @param {unknown} [cause]
 */
const invalidTls = (message, cause) => codedError('UNODE_INVALID_TLS', message, cause ? { cause } : {})

/** @param {Pem} pem */
const textOf = (pem) =>
  typeof pem === 'string' ? pem : Buffer.from(pem.buffer, pem.byteOffset, pem.byteLength).toString('latin1')

/**
 * What is given as `name` or as `nameFile`, with the words that a message calls it by.
 * @param {Record<string, any>} options
 * @param {'key' | 'cert' | 'ca' | 'crl'} name
 * @param {string} prefix
 * @returns {{ values: any[], label: string }}
 */
function sourceOf(options, name, prefix) {
  const file = options[`${name}File`]
  if (file === undefined) return { values: [options[name] ?? []].flat(), label: prefix + name }
  // The system's message would repeat the "path", and put a key in the log.
  if (String(file).includes('-----BEGIN')) throw invalidTls(`${prefix}${name}File holds PEM text: give it as ${name}`)
  try {
    return { values: [readFileSync(file)], label: `${prefix}${name}File (${file})` }
  } catch (error) {
    throw invalidTls(`${prefix}${name}File cannot be read: ${messageOf(error)}`, error)
  }
}

/**
 * The DER of each block of one kind.
 * @param {Pem} pem
 * @param {string} kind a pattern
 * @param {string} label
 */
function blocksOf(pem, kind, label) {
  const blocks = [...textOf(pem).matchAll(new RegExp(`-----BEGIN ${kind}-----([^-]*)-----END`, 'g'))]
  if (blocks.length === 0) throw invalidTls(`${label} holds no ${kind.replace(/\(.*\)\?/, '')} in PEM form`)
  return blocks.map(([, base64]) => Buffer.from(base64, 'base64'))
}

/**
 * @param {Pem} pem
 * @param {string} label
 */
function certificatesOf(pem, label) {
  return blocksOf(pem, '(?:TRUSTED |X509 )?CERTIFICATE', label).map((der) => {
    try {
      return new X509Certificate(der)
    } catch (error) {
      throw invalidTls(`${label} holds a damaged certificate`, error)
    }
  })
}

/**
 * @param {import('../../../types/tls').PrivateKey} value
 * @param {string | undefined} passphrase
 * @param {string} label
 * @returns {KeyObject}
 */
function keyOf(value, passphrase, label) {
  if (value instanceof KeyObject) {
    if (value.type === 'private') return value
    throw invalidTls(`${label} is a ${value.type} key, not a private one`)
  }
  if (typeof value === 'object' && 'pem' in value) return keyOf(value.pem, value.passphrase ?? passphrase, label)
  const key = textOf(value)
  try {
    return createPrivateKey({ key, passphrase })
  } catch (error) {
    if (!key.includes('PRIVATE KEY-----')) throw invalidTls(`${label} holds no PRIVATE KEY in PEM form`, error)
    if (!key.includes('ENCRYPTED')) throw invalidTls(`${label} holds a damaged key`, error)
    const fault = passphrase === undefined ? 'no passphrase is given' : 'the passphrase is wrong'
    throw invalidTls(`${label} is encrypted, and ${fault}`, error)
  }
}

/**
 * As node:tls does, this adds the intermediates that a lone certificate's issuers are among.
 * @param {X509Certificate[]} chain
 * @param {X509Certificate[]} issuers
 */
function completed(chain, issuers) {
  const intermediates = issuers.filter((each) => !each.checkIssued(each))
  const whole = [...chain]
  while (whole.length < MAX_CHAIN) {
    const next = intermediates.find((each) => !whole.includes(each) && whole.at(-1)?.checkIssued(each))
    if (!next) break
    whole.push(next)
  }
  return whole.map((each) => each.raw)
}

/**
 * @param {Identity} options
 * @param {string} prefix
 */
function authoritiesOf(options, prefix) {
  const { values, label } = sourceOf(options, 'ca', prefix)
  return values.flatMap((pem) => certificatesOf(pem, label))
}

/**
 * Pairs each key with the chain that it belongs to.
 * @param {Identity} options
 * @param {string} prefix
 * @param {X509Certificate[]} authorities
 */
function identitiesOf(options, prefix, authorities) {
  const [keys, certs] = [sourceOf(options, 'key', prefix), sourceOf(options, 'cert', prefix)]
  if (keys.values.length === 0) throw invalidTls(`${prefix}key or ${prefix}keyFile is missing`)
  if (certs.values.length === 0) throw invalidTls(`${prefix}cert or ${prefix}certFile is missing`)
  const chains = certs.values.map((pem) => certificatesOf(pem, certs.label))
  return keys.values.map((value) => {
    const key = keyOf(value, options.passphrase, keys.label)
    const chain = chains.find(([leaf]) => leaf.checkPrivateKey(key))
    if (!chain) throw invalidTls(`${keys.label} does not match the first certificate of ${certs.label}`)
    const issuers = [...chains.filter((other) => other !== chain).flat(), ...authorities]
    return { key: key.export({ type: 'pkcs8', format: 'der' }), chain: completed(chain, issuers) }
  })
}

/**
 * @param {TlsOptions} options
 * @param {X509Certificate[]} authorities
 */
function clientsOf(options, authorities) {
  if (!options.requestCert) return undefined
  const required = options.rejectUnauthorized !== false
  if (required && authorities.length === 0) {
    throw invalidTls('tls.requestCert needs tls.ca or tls.caFile, or no client could be verified')
  }
  const { values, label } = sourceOf(options, 'crl', 'tls.')
  const revocationLists = values.flatMap((pem) => blocksOf(pem, 'X509 CRL', label))
  return { authorities: authorities.map((each) => each.raw), revocationLists, required }
}

/**
 * Reads the files and the PEM of checked options. Throws `UNODE_INVALID_TLS`, naming the cause.
 * @param {TlsOptions} options
 * @returns {import('../../native/binding').TlsMaterial}
 */
function loadTls(options) {
  const authorities = authoritiesOf(options, 'tls.')
  const named = Object.entries(options.sni ?? {}).flatMap(([name, identity]) => {
    const prefix = `tls.sni['${name}'].`
    const own = authoritiesOf(identity, prefix)
    // A client chooses the name that it connects to, and then the Host that it asks for.
    if (options.requestCert && own.some(({ raw }) => !authorities.some((each) => each.raw.equals(raw)))) {
      throw invalidTls(`${prefix}ca is not in tls.ca. Clients are verified against tls.ca under every name`)
    }
    const identities = identitiesOf({ passphrase: options.passphrase, ...identity }, prefix, [...own, ...authorities])
    return identities.map((each) => ({ ...each, name: name.toLowerCase() }))
  })
  const hasDefault = named.length === 0 || (options.key ?? options.keyFile ?? options.cert ?? options.certFile)
  return {
    identities: [...(hasDefault ? identitiesOf(options, 'tls.', authorities) : []), ...named],
    clients: clientsOf(options, authorities),
    tls12: options.minVersion !== 'TLSv1.3',
    tls13: options.maxVersion !== 'TLSv1.2',
    handshakeTimeout: options.handshakeTimeout ?? 10_000,
  }
}

module.exports = { loadTls }

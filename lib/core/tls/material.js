'use strict'
// Keys and certificates, from PEM or files to the DER that the engine takes. node:crypto decodes
// them, since it reads every form of key that node:tls does.

const { KeyObject, X509Certificate, createPrivateKey } = require('node:crypto')
const { readFileSync } = require('node:fs')
const tls = require('node:tls')
const { codedError, messageOf } = require('../errors')
const { hasFlag } = require('../flags')
const { offerUnder } = require('./offer')
const { checkIdentity, kNode } = require('./options')
const { optionsBehind } = require('./secure-contexts')

const MAX_CHAIN = 10

/**
 * @typedef {import('../../../types/tls').TlsIdentity} Identity
 * @typedef {import('./options').Tls} Tls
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
 * Appends the intermediates among `issuers` that the chain lacks, as node:tls does.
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
 * @param {Identity} options
 * @param {string} prefix
 */
function archivesOf({ pfx, passphrase }, prefix) {
  return [pfx || []].flat().map((each) => {
    const own = 'buf' in each ? each : { buf: each }
    try {
      return require('./pfx').openPfx(own.buf, own.passphrase || passphrase || undefined)
    } catch (error) {
      const cause = messageOf(error).replace('mac verify failure', 'the passphrase is wrong or missing')
      throw invalidTls(`${prefix}pfx cannot be read: ${cause}`, error)
    }
  })
}

/** @param {Identity} options */
const hasIdentity = ({ key, keyFile, cert, certFile, pfx }) => Boolean(key ?? keyFile ?? cert ?? certFile ?? pfx)

/**
 * Pairs each key with the chain that it belongs to.
 * @param {Identity} options
 * @param {string} prefix
 * @param {X509Certificate[]} authorities
 */
function identitiesOf(options, prefix, authorities, archives = archivesOf(options, prefix)) {
  const [keys, certs] = [sourceOf(options, 'key', prefix), sourceOf(options, 'cert', prefix)]
  if (archives.length === 0 || keys.values.length + certs.values.length > 0) {
    if (keys.values.length === 0) throw invalidTls(`${prefix}key or ${prefix}keyFile is missing`)
    if (certs.values.length === 0) throw invalidTls(`${prefix}cert or ${prefix}certFile is missing`)
  }
  const chains = certs.values.map((pem) => certificatesOf(pem, certs.label))
  const paired = keys.values.map((value) => {
    const key = keyOf(value, options.passphrase, keys.label)
    const chain = chains.find(([leaf]) => leaf.checkPrivateKey(key))
    if (!chain) throw invalidTls(`${keys.label} does not match the first certificate of ${certs.label}`)
    return { key, chain: completed(chain, [...chains.filter((other) => other !== chain).flat(), ...authorities]) }
  })
  const unpacked = archives.map(({ key, leaf, others }) => ({
    key,
    chain: completed([leaf], [...others, ...authorities]),
  }))
  return [...unpacked, ...paired].map(({ key, chain }) => ({
    key: key.export({ type: 'pkcs8', format: 'der' }),
    chain,
  }))
}

/** What node:tls verifies clients against without `ca`. */
function defaultAuthorities() {
  if (hasFlag('--use-openssl-ca')) throw invalidTls('tls.requestCert needs tls.ca under --use-openssl-ca')
  const extra = () => sourceOf({ caFile: process.env.NODE_EXTRA_CA_CERTS || undefined }, 'ca', 'tls.').values
  /** @type {Pem[]} */
  const listed = Reflect.get(tls, 'getCACertificates')?.('default') ?? [...tls.rootCertificates, ...extra()]
  return listed.flatMap((pem) => blocksOf(pem, 'CERTIFICATE', 'NODE_EXTRA_CA_CERTS'))
}

/** Whether the engine can check this authority's signatures. @param {X509Certificate} authority */
function isVerifiable({ publicKey: { asymmetricKeyType: type, asymmetricKeyDetails: details } }) {
  if (type === 'rsa') return Number(details?.modulusLength) >= 2048
  return type === 'ed25519' || ['prime256v1', 'secp384r1', 'secp521r1'].includes(String(details?.namedCurve))
}

/**
 * @param {Record<string, any>} options
 * @param {string} prefix
 */
function revocationListsOf(options, prefix) {
  const { values, label } = sourceOf(options, 'crl', prefix)
  return values.flatMap((pem) => blocksOf(pem, 'X509 CRL', label))
}

/**
 * @param {Tls} options
 * @param {X509Certificate[]} authorities
 * @param {ReturnType<typeof archivesOf>} archives
 */
function clientsOf(options, authorities, archives) {
  if (!options.requestCert) return undefined
  const followsNode = options[kNode]?.followsNode
  const required = options.rejectUnauthorized !== false
  if (required && authorities.length === 0 && !followsNode) {
    throw invalidTls('tls.requestCert needs tls.ca or tls.caFile, or no client could be verified')
  }
  const { values, label } = sourceOf(options, 'ca', 'tls.')
  // OpenSSL's settings follow the certificate in its block, and may forbid clients.
  const withSettings = values.filter((pem) => textOf(pem).includes('BEGIN TRUSTED'))
  for (const der of withSettings.flatMap((pem) => blocksOf(pem, 'TRUSTED CERTIFICATE', label))) {
    if (der.length > new X509Certificate(der).raw.length) throw invalidTls(`${label} holds settings of trust`)
  }
  const all = followsNode ? [...authorities, ...archives.flatMap(({ others }) => others)] : authorities
  if (followsNode && !all.every(isVerifiable)) throw invalidTls(`${label} holds a kind of key that the engine lacks`)
  return {
    authorities: all.map((each) => each.raw),
    defaultAuthorities: followsNode && !options.ca && !options.caFile ? defaultAuthorities() : [],
    revocationLists: revocationListsOf(options, 'tls.'),
    required,
  }
}

/** @param {Uint8Array[]} list */
const fingerprintOf = (list) => [...new Set(list.map((der) => Buffer.from(der).toString('base64')))].sort().join()

/**
 * The identities that have names, the one that wins first.
 * @param {Tls} options
 * @param {X509Certificate[]} authorities
 * @param {ReturnType<typeof clientsOf>} clients
 */
function namedOf(options, authorities, clients) {
  const { contexts = [], followsNode } = options[kNode] ?? {}
  const isWildcard = (/** @type {[string, unknown]} */ [name]) => Number(name.startsWith('*'))
  const listed = Object.entries(options.sni ?? {}).sort((one, other) => isWildcard(one) - isWildcard(other))
  const seen = new Set()
  return [...contexts, ...listed].flatMap(([given, identity], rank) => {
    const name = given.toLowerCase()
    if (seen.has(name)) return []
    seen.add(name)
    const isNodes = Boolean(followsNode) && rank < contexts.length
    const own = { identity, name: given, prefix: `tls.sni['${given}'].`, isNodes }
    return identitiesUnder({ options, authorities, clients }, own).map((each) => ({ ...each, name }))
  })
}

/**
 * The identities for one name. Its clients are verified as the server's are, so it may not ask for more or less.
 * @param {{ options: Tls, authorities: X509Certificate[], clients: ReturnType<typeof clientsOf> }} server
 * @param {{ identity: Record<string, any>, name: string, prefix: string, isNodes: boolean }} context
 */
function identitiesUnder({ options, authorities, clients }, { identity, name, prefix, isNodes }) {
  const own = authoritiesOf(identity, prefix)
  const whole = { passphrase: options.passphrase, ...identity }
  const archives = archivesOf(whole, prefix)
  // A client chooses the name that it connects to, and then the Host that it asks for.
  if (clients && own.some(({ raw }) => !authorities.some((each) => each.raw.equals(raw)))) {
    throw invalidTls(`${prefix}ca is not in tls.ca. Clients are verified against tls.ca under every name`)
  }
  const lists = clients ? revocationListsOf(identity, prefix) : []
  if (lists.some((list) => !clients?.revocationLists.some((each) => each.equals(list)))) {
    throw invalidTls(`${prefix}crl is not in tls.crl. Clients are verified against tls.crl under every name`)
  }
  // Node verifies them against what the name's own context has.
  if (clients && isNodes) {
    const trusted = [...own, ...archives.flatMap(({ others }) => others)].map((each) => each.raw)
    if (fingerprintOf([...trusted, ...lists]) !== fingerprintOf([...clients.authorities, ...clients.revocationLists])) {
      throw invalidTls(`The context for "${name}" has another "ca" or "crl" than its server`)
    }
  }
  return identitiesOf(whole, prefix, [...own, ...authorities], archives)
}

/** @type {WeakMap<Tls, Parameters<typeof identitiesUnder>[0]>} */
const servers = new WeakMap()

/**
 * The identities in what `SNICallback` has given.
 * @param {Tls} options
 * @param {any} context from `tls.createSecureContext()`, or the options of an entry in `sni`
 * @param {string} name
 */
function loadChosen(options, context, name) {
  const prefix = `tls.SNICallback('${name}').`
  if (typeof context !== 'object') throw invalidTls(`tls.SNICallback gave a ${typeof context} for "${name}"`)
  const identity = optionsBehind(context)
  if (identity === undefined) {
    throw invalidTls(
      `The key in the SecureContext for "${name}" is not known, as it was made too early or changed later`,
    )
  }
  if (identity === context) checkIdentity(identity, prefix)
  let server = servers.get(options)
  if (server === undefined) {
    const authorities = authoritiesOf(options, 'tls.')
    server = { options, authorities, clients: clientsOf(options, authorities, archivesOf(options, 'tls.')) }
    servers.set(options, server)
  }
  const isNodes = Boolean(options[kNode]?.followsNode)
  // As in Node, a context without a certificate leaves the server's in place.
  if (isNodes && !hasIdentity(identity)) return []
  return identitiesUnder(server, { identity, name, prefix, isNodes })
}

/** @param {Tls} options */
function offerOf({ minVersion, maxVersion, [kNode]: extras }) {
  const tuning = { ...extras?.tuning, ...(minVersion && { minVersion }), ...(maxVersion && { maxVersion }) }
  try {
    const { offer } = offerUnder(tuning)
    if (offer.tls12 || offer.tls13 || !offer.cipherSuites) return offer
  } catch (error) {
    throw invalidTls(`The ciphers, curves or versions cannot be used: ${messageOf(error)}`, error)
  }
  throw invalidTls('The ciphers, curves and versions allow nothing that the engine has')
}

/**
 * Reads the files and the PEM of checked options. Throws `UNODE_INVALID_TLS`, naming the cause.
 * @param {Tls} options
 * @returns {import('../../native/binding').TlsMaterial}
 */
function loadTls(options) {
  const authorities = authoritiesOf(options, 'tls.')
  const archives = archivesOf(options, 'tls.')
  const clients = clientsOf(options, authorities, archives)
  const named = namedOf(options, authorities, clients)
  const hasDefault =
    hasIdentity(options) || (named.length === 0 && !options.SNICallback && !options[kNode]?.followsNode)
  return {
    identities: [...(hasDefault ? identitiesOf(options, 'tls.', authorities, archives) : []), ...named],
    looksUpNames: options.SNICallback !== undefined,
    clients,
    ...offerOf(options),
    ticketKey: options[kNode]?.ticketKey,
    handshakeTimeout: options.handshakeTimeout ?? 10_000,
  }
}

module.exports = { loadTls, loadChosen }

'use strict'
// Keys and certificates for one run, so that none is kept in the repository. node:crypto signs
// but does not issue, so the DER is written here.

const {
  X509Certificate,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  sign,
} = require('node:crypto')
const fs = require('node:fs')
const { isIPv4 } = require('node:net')
const path = require('node:path')
const { temporaryFolder } = require('./folder')

const DAY = 86_400_000
const hex = (text) => Buffer.from(text, 'hex')

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)))
  const { length } = content
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255]
  return Buffer.concat([Buffer.from([tag, ...size]), content])
}

const sequence = (...parts) => der(0x30, ...parts)
const oid = (encoded) => der(0x06, hex(encoded))
const time = (when) => der(0x17, new Date(when).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, ''))
const commonName = (name) => sequence(der(0x31, sequence(oid('550403'), der(0x0c, name))))
const extension = (id, value, isCritical) => sequence(oid(id), isCritical ? der(0x01, [255]) : [], der(0x04, value))
const alternativeName = (name) => (isIPv4(name) ? der(0x87, name.split('.').map(Number)) : der(0x82, name))
const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'))

function signedPem(kind, content, key) {
  const whole = sequence(content, ECDSA_WITH_SHA256, der(0x03, [0], sign('sha256', content, key)))
  return `-----BEGIN ${kind}-----\n${whole.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${kind}-----\n`
}

/**
 * `{ name, key, cert }`, the last two in PEM. Without an `issuer` it signs itself. Whatever signs
 * must have an EC key; `keyKind` holds the arguments of `generateKeyPairSync`, and `key` reuses one.
 * `extensions` take the place of the usual one, and `version: 1` has none.
 */
function issue(name, options = {}) {
  const { issuer, names = [name], isAuthority = false, version = 3 } = options
  const { begins = Date.now() - 2 * DAY, expires = Date.now() + 7 * DAY } = options
  const generate = () => generateKeyPairSync(...(options.keyKind ?? ['ec', { namedCurve: 'P-256' }])).privateKey
  const key = options.key ?? generate().export({ type: 'pkcs8', format: 'pem' })
  const use = isAuthority
    ? extension('551d13', sequence(der(0x01, [255])))
    : extension('551d11', sequence(...names.map(alternativeName)))
  const content = sequence(
    version === 1 ? [] : der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(8)),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(time(begins), time(expires)),
    commonName(name),
    createPublicKey(key).export({ type: 'spki', format: 'der' }),
    version === 1 ? [] : der(0xa3, sequence(...(options.extensions ?? [use]))),
  )
  return { name, key, cert: signedPem('CERTIFICATE', content, issuer?.key ?? key) }
}

/** The PEM of a list by which `issuer` revokes a certificate, or each of a list. */
function revoke(revoked, issuer, options = {}) {
  const { begins = Date.now() - DAY, expires = Date.now() + DAY, version = 2, extensions = [] } = options
  const entryOf = ({ cert }) => sequence(der(0x02, hex(new X509Certificate(cert).serialNumber)), time(begins))
  const entries = [revoked].flat().map(entryOf)
  const content = sequence(
    version === 1 ? [] : der(0x02, [1]),
    ECDSA_WITH_SHA256,
    commonName(issuer.name),
    time(begins),
    time(expires),
    entries.length > 0 ? sequence(...entries) : [],
    version === 1 ? [] : der(0xa0, sequence(extension('551d14', der(0x02, [1])), ...extensions)),
  )
  return signedPem('X509 CRL', content, issuer.key)
}

/** A PKCS #12 file without a passphrase. */
function pfxOf({ key, cert }, ...issuers) {
  const wrapped = (id, value) => sequence(oid(id), der(0xa0, value))
  const data = (value) => wrapped('2a864886f70d010701', der(0x04, value))
  const bagOf = (pem) =>
    wrapped('2a864886f70d010c0a0103', wrapped('2a864886f70d01091601', der(0x04, new X509Certificate(pem).raw)))
  const keyBag = wrapped('2a864886f70d010c0a0101', createPrivateKey(key).export({ type: 'pkcs8', format: 'der' }))
  const bags = [...issuers.map((each) => each.cert), cert].map(bagOf)
  return sequence(der(0x02, [3]), data(sequence(data(sequence(...bags, keyBag)))))
}

const authority = issue('Test Authority', { isAuthority: true })

/** `{ key, cert }` from `authority`, as a server or a client takes them. */
function identity(name, options) {
  const { key, cert } = issue(name, { issuer: authority, ...options })
  return { key, cert }
}

/** For a server on loopback. Its clients trust `ca`. */
const localhost = identity('localhost', { names: ['localhost', '127.0.0.1'] })
const ca = authority.cert

/** Writes `{ key, cert }` and the like until the test ends, and gives `{ keyFile, certFile }`. */
function pemFiles(t, contents = localhost) {
  const folder = temporaryFolder(t)
  const write = ([name, pem]) => {
    const file = path.join(folder, `${name}.pem`)
    fs.writeFileSync(file, pem)
    return [`${name}File`, file]
  }
  return Object.fromEntries(Object.entries(contents).map(write))
}

const asn1 = { der, sequence, oid, extension, commonName }

module.exports = { localhost, ca, authority, identity, issue, revoke, pfxOf, pemFiles, DAY, asn1 }

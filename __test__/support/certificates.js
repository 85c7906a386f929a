'use strict'
// Keys and certificates for one run, so that none is kept in the repository. node:crypto signs
// but does not issue, so the DER is written here.

const { X509Certificate, generateKeyPairSync, randomBytes, sign } = require('node:crypto')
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
const extension = (id, value) => sequence(oid(id), der(0x04, value))
const alternativeName = (name) => (isIPv4(name) ? der(0x87, name.split('.').map(Number)) : der(0x82, name))
const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'))

function signedPem(kind, content, key) {
  const whole = sequence(content, ECDSA_WITH_SHA256, der(0x03, [0], sign('sha256', content, key)))
  return `-----BEGIN ${kind}-----\n${whole.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${kind}-----\n`
}

/**
 * `{ name, key, cert }`, the last two in PEM. Without an `issuer` it signs itself. Whatever signs
 * must have the default kind of key; `keyKind` holds the arguments of `generateKeyPairSync`.
 */
function issue(name, options = {}) {
  const { issuer, names = [name], isAuthority = false, expires = Date.now() + 7 * DAY } = options
  const { privateKey, publicKey } = generateKeyPairSync(...(options.keyKind ?? ['ec', { namedCurve: 'P-256' }]))
  const use = isAuthority
    ? extension('551d13', sequence(der(0x01, [255])))
    : extension('551d11', sequence(...names.map(alternativeName)))
  const content = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(8)),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(time(Date.now() - 2 * DAY), time(expires)),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(use)),
  )
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' })
  return { name, key, cert: signedPem('CERTIFICATE', content, issuer?.key ?? key) }
}

/** The PEM of a list by which `issuer` revokes one certificate. */
function revoke({ cert }, issuer) {
  const [then, serial] = [time(Date.now() - DAY), der(0x02, hex(new X509Certificate(cert).serialNumber))]
  const content = sequence(
    der(0x02, [1]),
    ECDSA_WITH_SHA256,
    commonName(issuer.name),
    then,
    time(Date.now() + DAY),
    sequence(sequence(serial, then)),
    der(0xa0, sequence(extension('551d14', der(0x02, [1])))),
  )
  return signedPem('X509 CRL', content, issuer.key)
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

module.exports = { localhost, ca, authority, identity, issue, revoke, pemFiles }

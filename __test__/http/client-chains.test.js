'use strict'
// Which clients are let in, and why not: each chain on node:https and on the engine.

const assert = require('node:assert/strict')
const nodeHttps = require('node:https')
const { test } = require('node:test')
const https = require('unode-rs/https')
const { DAY, asn1, issue, localhost, revoke } = require('../support/certificates')
const { portOf } = require('../support/node-http')
const { askSecurely } = require('../support/secure')
const { warningsOf } = require('../support/step-aside')

const { der, sequence, oid, extension, commonName } = asn1
const ON_P521 = { keyKind: ['ec', { namedCurve: 'P-521' }] }
const PAST = { begins: Date.now() - 9 * DAY, expires: Date.now() - DAY }
const FUTURE = { begins: Date.now() + DAY, expires: Date.now() + 9 * DAY }

const basic = (...fields) => extension('551d13', sequence(...fields))
const IS_AUTHORITY = basic(der(0x01, [255]))
const keyUsage = (bits) => extension('551d0f', der(0x03, [0, bits]))
const purpose = (last) => extension('551d25', sequence(oid(`2b060105050703${last}`)))
const altNames = (...names) => extension('551d11', sequence(...names))
const subtrees = (tag, ...names) =>
  extension('551d1e', sequence(der(tag, ...names.map((name) => sequence(name)))), true)
const point = (uri) => der(0xa0, der(0xa0, der(0x86, uri)))
const scope = (...fields) => ({ extensions: [extension('551d1c', sequence(...fields), true)] })
const UNKNOWN = extension('2a0304', der(0x05), true)

const authorityOf = (name, options) => issue(name, { isAuthority: true, ...options })
const root = authorityOf('root')
const middle = authorityOf('middle', { issuer: root })
const near = issue('near', { issuer: root })
const far = issue('far', { issuer: middle })
const pinned = issue('pinned')

/** A client of a root that was issued with these options. */
function underRoot(options, own, name = 'client') {
  const issuer = authorityOf('root', options)
  return { ca: [issuer], sent: [issue(name, { issuer, ...own })] }
}

/** A client of an intermediate that was issued with these options. */
function underMiddle(options, own, name = 'client') {
  const issuer = authorityOf('middle', { issuer: root, ...options })
  return { sent: [issue(name, { issuer, ...own }), issuer] }
}

const direct = (options) => ({ sent: [issue('client', { issuer: root, ...options })] })
const both = (ofRoot, ofMiddle) => ({ sent: [far, middle], crl: [revoke(ofRoot, root), revoke(ofMiddle, middle)] })
const listed = (options, sent = [near]) => ({ sent, crl: [revoke([], root, options)] })
const constrained = (limit, name, subject) =>
  underMiddle({ extensions: [IS_AUTHORITY, limit] }, { extensions: [name ? altNames(name) : basic()] }, subject)
const permit = (base, ...rest) => constrained(subtrees(0xa0, base), ...rest)
const exclude = (base, ...rest) => constrained(subtrees(0xa1, base), ...rest)
const [email, host, uri, address] = [0x81, 0x82, 0x86, 0x87].map((tag) => (value) => der(tag, value))
const withPoint = direct({ extensions: [extension('551d1f', sequence(sequence(point('http://a.test/1'))))] }).sent

/** `ca` is the root unless it says otherwise. */
const LET_IN = {
  'a client on P-521': direct(ON_P521),
  'a client of a root on P-521': underRoot(ON_P521),
  'a client of an intermediate on P-521': underMiddle(ON_P521, ON_P521),
  'a client of the root': { sent: [near] },
  'a client that sends its intermediate': { sent: [far, middle] },
  'a chain out of order, with its root and a stranger': { sent: [far, root, pinned, middle] },
  'an intermediate in ca beside its root': { ca: [middle, root], sent: [far] },
  'a self-signed certificate in ca': { ca: [pinned], sent: [pinned] },
  'the root itself': { sent: [root] },
  'the intermediate itself': { sent: [middle] },
  'a version-1 client': direct({ version: 1 }),
  'a version-1 client of an intermediate': underMiddle({}, { version: 1 }),
  'a version-1 root': underRoot({ version: 1 }),
  'a root with a key usage and no basic constraints': underRoot({ extensions: [keyUsage(0x04)] }),
  'a renewed root beside its expired self': {
    ca: [authorityOf('root', { key: root.key, ...PAST }), root],
    sent: [near],
  },
  'a client from before 1970': direct({ begins: Date.UTC(1955, 0) }),
  'an RSA client': direct({ keyKind: ['rsa', { modulusLength: 2048 }] }),
  'an Ed25519 client': direct({ keyKind: ['ed25519'] }),
  'a P-384 authority': underRoot({ keyKind: ['ec', { namedCurve: 'P-384' }] }),
  'a client for client authentication': direct({ extensions: [purpose('02'), keyUsage(0x80)] }),
  'a path of the greatest length': underRoot({ extensions: [basic(der(0x01, [255]), der(0x02, [0]))] }),
  'lists that revoke others': both(near, pinned),
  'a version-1 list': listed({ version: 1 }),
  'a current list beside an expired one': { sent: [near], crl: [revoke([], root, PAST), revoke([], root)] },
  'a list for the distribution point': {
    sent: withPoint,
    crl: [revoke([], root, scope(point('http://a.test/1'))), revoke([], root, scope(der(0x82, [255])))],
  },
  'a permitted host': permit(host('a.test'), host('x.A.test')),
  'a permitted common name': permit(host('a.test'), undefined, 'x.a.test'),
  'a permitted email address': permit(email('a.test'), email('me@a.test')),
  'a permitted URI': permit(uri('.a.test'), uri('spiffe://x.a.test/job')),
  'a permitted address': permit(address([10, 0, 0, 0, 255, 0, 0, 0]), address([10, 1, 2, 3])),
  'a permitted subject': permit(der(0xa4, commonName('CLIENT'))),
  'a name of another kind than is constrained': permit(host('a.test'), email('me@b.test')),
}

const REFUSED = {
  'a client of a namesake of a root on P-521': { ...underRoot(ON_P521), ca: [authorityOf('root', ON_P521)] },
  'no certificate': { sent: [] },
  'a missing intermediate': { sent: [far] },
  'another root': { ca: [pinned], sent: [far, middle] },
  'another root, sent along': { ca: [pinned], sent: [far, middle, root] },
  'an intermediate in ca without its root': { ca: [middle], sent: [far] },
  'an intermediate in ca, whose root is sent': { ca: [middle], sent: [far, middle, root] },
  'a client in ca without its root': { ca: [near], sent: [near] },
  'a self-signed stranger': { sent: [pinned] },
  'a self-signed namesake of the root': { sent: [authorityOf('root')] },
  'a client of a namesake of the root': { ...underRoot(), ca: [root] },
  'an expired client': direct(PAST),
  'a client that is not yet valid': direct(FUTURE),
  'an expired intermediate': underMiddle(PAST),
  'an expired root': underRoot(PAST),
  'a root that is not yet valid': underRoot(FUTURE),
  'an issuer that is no authority': { sent: [issue('client', { issuer: near }), near] },
  'a version-1 intermediate': underMiddle({ version: 1 }),
  'a root that is no authority': underRoot({ extensions: [basic()] }),
  'an intermediate that may not sign certificates': underMiddle({ extensions: [IS_AUTHORITY, keyUsage(0x80)] }),
  'a path that is too long': {
    ca: [issue('root', { key: root.key, extensions: [basic(der(0x01, [255]), der(0x02, [0]))] })],
    sent: [far, middle],
  },
  'a client for servers only': direct({ extensions: [purpose('01')] }),
  'a client that may not sign': direct({ extensions: [keyUsage(0x20)] }),
  'an intermediate for servers only': underMiddle({ extensions: [IS_AUTHORITY, purpose('01')] }),
  'a root for servers only': underRoot({ extensions: [IS_AUTHORITY, purpose('01')] }),
  'an unknown critical extension': direct({ extensions: [UNKNOWN] }),
  'an unknown critical extension in the root': underRoot({ extensions: [IS_AUTHORITY, UNKNOWN] }),
  'a revoked client': both([], far),
  'a revoked intermediate': both(middle, []),
  'a client in a version-1 list': { sent: [near], crl: [revoke(near, root, { version: 1 })] },
  'a client in the newer of two lists': {
    sent: [near],
    crl: [revoke([], root, { begins: Date.now() - 2 * DAY }), revoke(near, root)],
  },
  'no list from the root': { sent: [far, middle], crl: [revoke([], middle)] },
  'no list from the intermediate': listed({}, [far, middle]),
  'an expired list': listed(PAST),
  'a list that is not yet valid': listed(FUTURE),
  'a forged list': { sent: [near], crl: [revoke([], authorityOf('root'))] },
  'a list with an unknown critical extension': listed({ extensions: [UNKNOWN] }),
  'a list for authorities only': listed(scope(der(0x82, [255]))),
  'a list for another distribution point': listed(scope(point('http://a.test/2')), withPoint),
  'a list from a root that may not sign lists': {
    ...listed(),
    ca: [issue('root', { key: root.key, extensions: [IS_AUTHORITY, keyUsage(0x04)] })],
  },
  'a host that is not permitted': permit(host('a.test'), host('xa.test')),
  'an excluded host': exclude(host('a.test'), host('x.a.test')),
  'a common name that is not permitted': permit(host('a.test'), undefined, 'b.test'),
  'an email address that is not permitted': permit(email('a.test'), email('me@x.a.test')),
  'a URI that is not permitted': permit(uri('a.test'), uri('spiffe://b.test/a.test')),
  'an address that is not permitted': permit(address([10, 0, 0, 0, 255, 0, 0, 0]), address([11, 1, 2, 3])),
  'an excluded subject': exclude(der(0xa4, commonName('Client'))),
}

const tell = ({ socket }, res) => res.end(socket.authorized ? 'authorized' : socket.authorizationError)

async function verdictOf(t, module, { ca = [root], sent, crl }, options) {
  const trust = { ca: ca.map(({ cert }) => cert), crl, requestCert: true }
  const server = module.createServer({ ...localhost, ...trust, ...options }, tell)
  const client = sent.length > 0 ? { key: sent[0].key, cert: sent.map(({ cert }) => cert).join('') } : {}
  const answer = askSecurely(await portOf(t, server.listen(0, '127.0.0.1')), 'GET /', client)
  return answer.then(
    ({ text }) => text,
    () => 'turned away',
  )
}

for (const [cases, outcome] of [
  [LET_IN, 'authorized'],
  [REFUSED, 'turned away'],
]) {
  for (const [name, chain] of Object.entries(cases)) {
    test(`${name}: ${outcome}`, async (t) => {
      const warnings = warningsOf(t)
      const lenient = { rejectUnauthorized: false }
      const [theirs, ours, ...outcomes] = await Promise.all([
        verdictOf(t, nodeHttps, chain, lenient),
        verdictOf(t, https, chain, lenient),
        verdictOf(t, nodeHttps, chain),
        verdictOf(t, https, chain),
        verdictOf(t, https, chain, { maxVersion: 'TLSv1.2' }),
      ])
      assert.deepEqual([ours, outcomes, warnings], [theirs, [outcome, outcome, outcome], []])
    })
  }
}

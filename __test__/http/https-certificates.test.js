'use strict'
// The ways of giving an HTTPS server its certificates, compared with node:https.

const assert = require('node:assert/strict')
const nodeHttps = require('node:https')
const { test } = require('node:test')
const tls = require('node:tls')
const { authority, ca, identity, issue, localhost, pfxOf } = require('../support/certificates')

const madeEarly = tls.createSecureContext(identity('early'))

const https = require('unode-rs/https')
const { serveApp } = require('../support/app')
const { handling, likeNode, serveHttp } = require('../support/node-http')
const { askSecurely, nameShown } = require('../support/secure')
const { sayWhoServes, warningsOf } = require('../support/step-aside')

/** Gives the outcome, which the engine must have reached by itself. */
async function onBoth(t, options, exercise, setUp = () => {}) {
  const warnings = warningsOf(t)
  const answer = (server) => setUp(server.on('request', ({ socket }, res) => res.end(`${socket.authorized}`)))
  const { outcome } = await likeNode(t, answer, exercise, options, [nodeHttps, https])
  assert.deepEqual(warnings, [])
  return outcome
}

const namesShown = (t, port, names) =>
  Promise.all(names.map((servername) => nameShown(t, port, { servername }).catch(() => 'refused')))

test('a server may listen before it has a certificate', async (t) => {
  const outcome = await onBoth(t, {}, async ({ server, port }) => {
    const before = await namesShown(t, port, ['localhost'])
    server.setSecureContext(localhost)
    return [...before, await nameShown(t, port)]
  })
  assert.deepEqual(outcome, ['refused', 'localhost'])
})

test('addContext takes any pattern, and the latest that matches is served', async (t) => {
  const patterns = ['*', 'old.a.test', '*.a.test', 'new.a.test', 'api-*.*.test', 'b.*', 'x*y*z.test', 'twice.test']
  const setUp = (server) => {
    for (const pattern of patterns) server.addContext(pattern, identity(pattern))
  }
  const names = ['one', 'old.a.test', 'new.a.test', 'api-1.a.test', 'b.test', 'xayz.test', 'xz.test', 'twice.test']
  const exercise = ({ server, port }) => {
    server.addContext('twice.test', tls.createSecureContext(identity('again')))
    return namesShown(t, port, names)
  }
  assert.deepEqual(await onBoth(t, localhost, exercise, setUp), [
    '*',
    '*.a.test',
    'new.a.test',
    'api-*.*.test',
    'b.*',
    'x*y*z.test',
    'localhost',
    'again',
  ])
})

test('a context whose key cannot be known leaves the server to Node', async (t) => {
  const warnings = warningsOf(t)
  const { server, port } = await serveHttp(t, handling(sayWhoServes), { http: https, options: localhost })
  server.addContext('early.test', madeEarly)
  assert.deepEqual(await namesShown(t, port, ['early.test']), ['early'])
  assert.match(warnings[0], /"early.test" was made before/)
})

test('pfx gives the key and the chain, to HTTPS servers and Apps', async (t) => {
  const middle = issue('middle', { issuer: authority, isAuthority: true })
  const pfx = pfxOf(identity('packed', { issuer: middle }), authority, middle)
  const outcome = await onBoth(t, { pfx }, async ({ server, port }) => {
    server.addContext('a.test', { pfx: [{ buf: pfxOf(identity('named')) }] })
    const before = await namesShown(t, port, ['localhost', 'a.test'])
    server.setSecureContext(localhost)
    return [...before, await nameShown(t, port)]
  })
  assert.deepEqual(outcome, ['packed', 'named', 'localhost'])
  assert.equal(await nameShown(t, (await serveApp(t, (app) => app, { tls: { pfx } })).port), 'packed')
  const damaged = serveApp(t, (app) => app, { tls: { pfx: pfx.subarray(0, 200) } })
  await assert.rejects(damaged, { code: 'UNODE_INVALID_TLS', message: /tls\.pfx cannot be read/ })
})

test("without ca, clients are verified against Node's defaults and the authorities in pfx", async (t) => {
  const client = identity('client')
  const exercise = ({ port }) =>
    askSecurely(port, 'GET /', client).then(
      ({ text }) => text,
      () => 'refused',
    )
  assert.equal(await onBoth(t, { ...localhost, requestCert: true }, exercise), 'refused')
  assert.equal(await onBoth(t, { pfx: pfxOf(localhost, authority), requestCert: true }, exercise), 'true')
  if (!tls.setDefaultCACertificates) return
  const before = tls.getCACertificates()
  t.after(() => tls.setDefaultCACertificates(before))
  tls.setDefaultCACertificates([ca])
  assert.equal(await onBoth(t, { ...localhost, requestCert: true }, exercise), 'true')
})

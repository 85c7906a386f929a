'use strict'
// `SNICallback` on HTTPS servers, compared with node:https, and on Apps.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const nodeHttps = require('node:https')
const { test } = require('node:test')
const tls = require('node:tls')
const { ca, identity, issue, localhost, pfxOf, revoke, authority } = require('../support/certificates')

const madeEarly = tls.createSecureContext(identity('early'))

const https = require('unode-rs/https')
const { serveApp } = require('../support/app')
const { sleep, until } = require('../support/client')
const { handling, likeNode, serveHttp } = require('../support/node-http')
const { askSecurely, nameShown } = require('../support/secure')
const { sayWhoServes, warningsOf } = require('../support/step-aside')

const unixOnly = { skip: process.platform === 'win32' }
const contextFor = (name) => tls.createSecureContext(identity(name))
const shown = (t, port, servername, options) => nameShown(t, port, { servername, ...options }).catch(() => 'refused')
const serve = (t, options) => serveHttp(t, handling(sayWhoServes), { http: https, options })

test('SNICallback chooses the certificate on the engine, as it does in Node', async (t) => {
  const warnings = warningsOf(t)
  const [now, later] = [contextFor('now'), contextFor('later')]
  const choices = {
    now: (callback) => callback(null, now),
    later: (callback) => setTimeout(callback, 20, null, later),
    inner: (callback) => callback(null, now.context),
    packed: (callback) => callback(null, tls.createSecureContext({ pfx: pfxOf(identity('packed')) })),
    none: (callback) => callback(),
    added: (callback) => callback(null, null),
    empty: (callback) => callback(null, tls.createSecureContext()),
    failed: (callback) => callback(new Error('not here')),
    plain: (callback) => callback(null, localhost),
  }
  const SNICallback = (name, callback) => choices[name](callback)
  const exercise = async ({ server, port }) => {
    const [names, errors] = [[], []]
    server.addContext('added', identity('added'))
    server.on('tlsClientError', (error, socket) => errors.push(`${error.message} for ${socket.servername}`))
    for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
      for (const name of ['', ...Object.keys(choices)]) names.push(await shown(t, port, name, { maxVersion }))
    }
    return { names: names.join(' '), errors: errors.filter((error) => !error.includes('hang up')) }
  }
  const { outcome } = await likeNode(t, () => {}, exercise, { ...localhost, SNICallback }, [nodeHttps, https])
  assert.match(outcome.names, /^localhost now later now packed localhost localhost localhost refused refused/)
  assert.deepEqual(outcome.errors.slice(0, 2), ['not here for failed', 'Invalid SNI context for plain'])
  assert.deepEqual(warnings, [])
})

test('SNICallback needs no default certificate, outlasts a renewal, and checks clients', async (t) => {
  const context = tls.createSecureContext({ ...localhost, ca })
  const { server, port } = await serve(t, { ca, requestCert: true, SNICallback: (_, done) => done(null, context) })
  const client = { ...identity('client'), servername: 'localhost' }
  assert.equal((await askSecurely(port, 'GET /', client)).text, 'engine')
  await assert.rejects(askSecurely(port, 'GET /', { servername: 'localhost' }))
  server.setSecureContext({ ...identity('renewed'), ca })
  assert.equal(await shown(t, port, 'localhost', client), 'localhost')
})

test('a callback that never answers costs its client at the timeout, or as soon as that leaves', async (t) => {
  const waiting = []
  const SNICallback = (_, done) => waiting.push(done)
  const slow = await serve(t, { ...localhost, handshakeTimeout: 100, SNICallback })
  const [[error], name] = await Promise.all([once(slow.server, 'tlsClientError'), shown(t, slow.port, 'a.test')])
  assert.deepEqual([error.code, name], ['ERR_TLS_HANDSHAKE_TIMEOUT', 'refused'])

  const { server, port } = await serve(t, { ...localhost, SNICallback })
  const before = waiting.length
  const client = tls.connect({ port, host: '127.0.0.1', servername: 'a.test' })
  await until(() => waiting.length > before)
  client.destroy()
  assert.equal((await once(server, 'tlsClientError'))[0].code, 'ECONNRESET')
  for (const done of waiting) done(null, contextFor('late'))
  assert.equal((await askSecurely(port, 'GET /')).text, 'engine')
})

for (const [name, context] of [
  ['early', madeEarly],
  ['P-521', tls.createSecureContext(identity('P-521', { keyKind: ['ec', { namedCurve: 'P-521' }] }))],
]) {
  test(
    `a context that the engine cannot serve (${name}) moves the server, and loses no client`,
    unixOnly,
    async (t) => {
      const warnings = warningsOf(t)
      const { port } = await serve(t, { ...localhost, SNICallback: (_, done) => done(null, context) })
      assert.equal((await askSecurely(port, 'GET /')).text, 'engine')
      assert.equal(await shown(t, port, 'a.test'), name)
      assert.deepEqual([(await askSecurely(port, 'GET /')).text, warnings.length], ['node', 1])
    },
  )
}

test("a name's own authorities decide who is let in under it", unixOnly, async (t) => {
  warningsOf(t)
  const other = issue('other', { isAuthority: true })
  const context = tls.createSecureContext({ ...localhost, ca: other.cert })
  for (const issuer of [authority, other]) {
    const { port } = await serve(t, { ca, requestCert: true, SNICallback: (_, done) => done(null, context) })
    const reply = askSecurely(port, 'GET /', { ...identity('client', { issuer }), servername: 'localhost' })
    assert.equal(await reply.then(Boolean, () => false), issuer === other)
  }
})

test('Node serves a client whose server name is no host name, and the engine the others', unixOnly, async (t) => {
  const warnings = warningsOf(t)
  const { server, port } = await serve(t, localhost)
  server.addContext('worker.1', identity('numbered'))
  assert.equal(await shown(t, port, 'worker.1'), 'numbered')
  for (const servername of ['localhost:8443', 'a..b', '-a', 'a b']) {
    const { text } = await askSecurely(port, 'GET /', { servername, checkServerIdentity() {} })
    assert.equal(text, 'node')
  }
  assert.deepEqual([(await askSecurely(port, 'GET /')).text, warnings], ['engine', []])
  await once(server.close(), 'close')
})

test('such a client cannot get around engine options', async (t) => {
  const { server, port } = await serve(t, { ...localhost, engine: { compression: true } })
  const [[error], name] = await Promise.all([once(server, 'tlsClientError'), shown(t, port, 'worker.1')])
  assert.deepEqual([error.code, name], ['ERR_SSL_HANDSHAKE_FAILURE', 'refused'])
})

test('nor around maxConnections', unixOnly, async (t) => {
  const { server, port } = await serve(t, localhost)
  server.maxConnections = 1
  const first = tls.connect({ host: '127.0.0.1', port, servername: 'worker.1', rejectUnauthorized: false })
  t.after(() => first.destroy())
  await once(server, 'secureConnection')
  const drops = []
  server.on('drop', ({ localPort }) => drops.push(localPort))
  assert.equal(await shown(t, port, 'worker.2'), 'refused')
  await until(() => drops.includes(port))
  first.destroy()
})

test('an App takes contexts and options from SNICallback, and logs only what is its own fault', async (t) => {
  const logged = []
  const wrong = { ...identity('wrong'), key: localhost.key }
  const choices = {
    context: (callback) => callback(null, contextFor('context')),
    options: async (callback) => callback(null, await sleep(5).then(() => identity('options'))),
    listed: (callback) => callback(null),
    failed: (callback) => callback(new Error('not here')),
    thrown: () => assert.fail('thrown'),
    rejected: async () => assert.fail('rejected'),
    wrong: (callback) => callback(null, wrong),
    revoking: (callback) => callback(null, tls.createSecureContext({ ...localhost, crl: revoke([], authority) })),
  }
  const { port } = await serveApp(t, (app) => app, {
    logger: { error: (error) => logged.push(error.message) },
    tls: {
      ...{ ca, requestCert: true, rejectUnauthorized: false, sni: { listed: identity('listed') } },
      SNICallback: (name, callback) => choices[name](callback),
    },
  })
  const names = []
  for (const name of [...Object.keys(choices), 'wrong']) names.push(await shown(t, port, name))
  assert.deepEqual(names, ['context', 'options', 'listed', ...Array(6).fill('refused')])
  assert.match(logged.join('\n'), /^thrown\nrejected\n.*'wrong'\)\.key does not match.*\n.*crl is not in tls\.crl.*$/)
})

test('SNICallback is refused beside http3', async (t) => {
  const served = serveApp(t, (app) => app, { tls: { ...localhost, SNICallback() {} }, http3: true })
  await assert.rejects(served, { code: 'UNODE_INVALID_TLS', message: /http3.*SNICallback/ })
})

'use strict'
// Every setting of Node's servers is honoured, is harmless, or leaves the server to Node.

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const { constants, randomBytes } = require('node:crypto')
const nodeHttps = require('node:https')
const net = require('node:net')
const path = require('node:path')
const { test } = require('node:test')
const tls = require('node:tls')
const { promisify } = require('node:util')
const { serve } = require('unode-rs/fetch')
const https = require('unode-rs/https')
const { LACKING, LACKING_FLAGS } = require('../../lib/core/tls/from-node')
const { CLASSED } = require('../../lib/http/node-settings')
const { serveApp } = require('../support/app')
const { ca, identity, issue, localhost, pemFiles } = require('../support/certificates')
const { head } = require('../support/client')
const { portOf } = require('../support/node-http')
const { surface } = require('../support/node-surface')
const { askSecurely, connectSecurely } = require('../support/secure')
const { sayWhoServes, warningsOf } = require('../support/step-aside')

const GCM = 'ECDHE-ECDSA-AES128-GCM-SHA256'
const CHACHA = 'ECDHE-ECDSA-CHACHA20-POLY1305'
const P521 = identity('localhost', { names: ['127.0.0.1'], keyKind: ['ec', { namedCurve: 'P-521' }] })

const CLIENTS = [
  { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_256_GCM_SHA384' },
  { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256' },
  { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256', ecdhCurve: 'X25519' },
  { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256', ecdhCurve: 'P-384' },
  { maxVersion: 'TLSv1.2', ciphers: GCM },
  { maxVersion: 'TLSv1.2', ciphers: CHACHA },
].map((client) => ({ minVersion: 'TLSv1.2', maxVersion: 'TLSv1.3', ecdhCurve: 'auto', ...client }))

async function start(t, module, options) {
  const server = module.createServer({ ...localhost, ...options }, sayWhoServes)
  return { server, port: await portOf(t, server.listen(0, '127.0.0.1')) }
}

const cipherWith = (t, port, client) =>
  connectSecurely(t, port, client).then(
    ({ socket }) => socket.getCipher().name,
    () => 'refused',
  )

const outcomesAt = (t, port, clients = CLIENTS) => Promise.all(clients.map((client) => cipherWith(t, port, client)))

/** Gives what each client got. */
async function assertLikeNode(t, options, clients) {
  const warnings = warningsOf(t)
  const run = async (module) => outcomesAt(t, (await start(t, module, options)).port, clients)
  const [theirs, ours] = await Promise.all([nodeHttps, https].map(run))
  assert.deepEqual([ours, warnings], [theirs, []])
  return ours
}

function setDefault(t, name, value) {
  const before = tls[name]
  tls[name] = value
  t.after(() => Object.assign(tls, { [name]: before }))
}

test('nothing that this Node can be told is unclassed', () => {
  const classed = [...CLASSED, ...LACKING, ...LACKING_FLAGS]
  for (const [kind, names] of Object.entries(surface)) {
    assert.ok(names.length > 5, `too few ${kind} were found`)
    assert.deepEqual(
      names.filter((name) => !classed.includes(name)),
      [],
    )
  }
})

for (const options of [
  { secureOptions: constants.SSL_OP_NO_TLSv1_2 },
  { secureOptions: constants.SSL_OP_NO_TLSv1_3 | constants.SSL_OP_NO_TLSv1 | constants.SSL_OP_NO_TLSv1_1 },
  { secureProtocol: 'TLSv1_2_server_method' },
  { minVersion: 'TLSv1', maxVersion: 'TLSv1.2' },
  { ciphers: `${GCM}:DHE-RSA-AES128-GCM-SHA256` },
  { ciphers: 'TLS_AES_256_GCM_SHA384' },
  { ciphers: 'ECDHE+AESGCM:ECDHE+CHACHA20:!AES128' },
  { ecdhCurve: 'P-384:P-256' },
]) {
  test(`${JSON.stringify(options)} turns away the clients that it does in Node`, async (t) => {
    const outcomes = await assertLikeNode(t, options)
    assert.ok(outcomes.includes('refused') && outcomes.some((each) => each !== 'refused'))
  })
}

for (const [name, value] of Object.entries({
  DEFAULT_MIN_VERSION: 'TLSv1.3',
  DEFAULT_MAX_VERSION: 'TLSv1.2',
  DEFAULT_CIPHERS: CHACHA,
  DEFAULT_ECDH_CURVE: 'P-256',
})) {
  test(`tls.${name} holds for HTTPS servers and Apps`, async (t) => {
    setDefault(t, name, value)
    const outcomes = await assertLikeNode(t, {})
    assert.ok(outcomes.includes('refused'))
    const { port } = await serveApp(t, (app) => app, { tls: localhost })
    assert.deepEqual(await outcomesAt(t, port), outcomes)
  })
}

test("the server's order of ciphers counts, unless honorCipherOrder is false", async (t) => {
  const [ciphers, clients] = [`${CHACHA}:${GCM}`, [{ maxVersion: 'TLSv1.2', ciphers: `${GCM}:${CHACHA}` }]]
  assert.deepEqual(await assertLikeNode(t, { ciphers }, clients), [CHACHA])
  assert.deepEqual(await assertLikeNode(t, { ciphers, honorCipherOrder: false }, clients), [GCM])
})

for (const [reason, options] of [
  [/"ciphers"/, { ciphers: `${GCM}:ECDHE-ECDSA-AES128-SHA` }],
  [/"ciphers"/, { ciphers: `${GCM}:@SECLEVEL=3` }],
  [/"ecdhCurve"/, { ecdhCurve: 'P-521:P-256' }],
  [/"secureOptions"/, { secureOptions: constants.SSL_OP_NO_TICKET }],
  [/"sigalgs"/, { sigalgs: 'ECDSA+SHA256' }],
  [/"ALPNCallback"/, { ALPNCallback: () => 'http/1.1' }],
  [/"acme-tls\/1"/, { ALPNProtocols: ['http/1.1', 'acme-tls/1'] }],
  [/"pauseOnConnect"/, { pauseOnConnect: true }],
  [/P-256 or P-384/, P521],
  [
    /kind of key/,
    {
      requestCert: true,
      rejectUnauthorized: false,
      ca: issue('weak', { issuer: issue('root'), keyKind: ['ed448'] }).cert,
    },
  ],
]) {
  test(`Node serves a server with ${Object.keys(options)}, and the warning has ${reason}`, async (t) => {
    const warnings = warningsOf(t)
    const { port } = await start(t, https, options)
    assert.equal(warnings.length, 1)
    assert.match(warnings[0], reason)
    if (!options.pauseOnConnect) assert.equal((await askSecurely(port, 'GET /')).text, 'node')
  })
}

test('with engine options, such a server throws', () => {
  const options = { ...localhost, sigalgs: 'ECDSA+SHA256', engine: { http2: false } }
  assert.throws(() => https.createServer(options), {
    code: 'UNODE_INVALID_OPTION',
    message: /"sigalgs".*"engine.http2"/,
  })
})

test('blockList turns away the clients that it does in Node', async (t) => {
  warningsOf(t)
  const blockList = new net.BlockList()
  const run = async (module) => (await start(t, module, { blockList })).port
  const ports = await Promise.all([nodeHttps, https].map(run))
  blockList.addAddress('127.0.0.1')
  const [theirs, ours] = await Promise.all(ports.map((port) => outcomesAt(t, port)))
  assert.deepEqual(ours, theirs)
})

for (const [name, change] of Object.entries({
  'a keylog listener': (server) => server.on('keylog', () => {}),
  'a P-521 key': (server) => server.setSecureContext(P521),
  'a P-521 key for one name': (server) => server.addContext('a.test', P521),
  'a name with authorities of its own': (server) =>
    server.addContext('a.test', { ...localhost, ca: issue('other').cert }),
})) {
  test(`a listening server moves to Node for ${name}, and still checks its clients`, async (t) => {
    const warnings = warningsOf(t)
    const { server, port } = await start(t, https, { ca, requestCert: true })
    const client = identity('client')
    assert.equal((await askSecurely(port, 'GET /', client)).text, 'engine')
    change(server)
    assert.deepEqual([(await askSecurely(port, 'GET /', client)).text, warnings.length], ['node', 1])
    await assert.rejects(askSecurely(port, 'GET /'))
  })
}

test('requestCert and rejectUnauthorized may be set on a listening server', async (t) => {
  const { server, port } = await start(t, https, { ca })
  server.requestCert = true
  await assert.rejects(askSecurely(port, 'GET /'))
  server.rejectUnauthorized = false
  assert.equal((await askSecurely(port, 'GET /')).text, 'engine')
})

for (const maxVersion of ['TLSv1.3', 'TLSv1.2']) {
  test(`over ${maxVersion}, servers resume each other's sessions while they share ticket keys`, async (t) => {
    const visit = async ({ port }, session) => {
      const wire = await connectSecurely(t, port, { session })
      await wire.send(head('GET /')).received('engine')
      return { session: wire.socket.getSession(), isReused: wire.socket.isSessionReused() }
    }
    const first = await start(t, https, { maxVersion })
    const { session } = await visit(first)
    const ticketKeys = first.server.getTicketKeys()
    const others = [{ ticketKeys }, {}, { ticketKeys, sessionIdContext: 'other' }]
    const servers = [
      first,
      ...(await Promise.all(others.map((options) => start(t, https, { maxVersion, ...options })))),
    ]
    const resumed = () => Promise.all(servers.map(async (each) => (await visit(each, session)).isReused))
    assert.deepEqual(await resumed(), [true, true, false, false])
    first.server.setTicketKeys(randomBytes(48))
    servers[2].server.setTicketKeys(ticketKeys)
    assert.deepEqual(await resumed(), [false, true, true, false])
  })
}

test("Node's flags reach the engine, or leave the server to Node", async (t) => {
  const { keyFile, certFile } = pemFiles(t)
  const program = `
    const [key, cert] = ${JSON.stringify([keyFile, certFile])}.map((file) => fs.readFileSync(file))
    const server = require('unode-rs/https').createServer({ key, cert }).listen(0, '127.0.0.1', () => {
      const client = { minVersion: 'TLSv1.2', maxVersion: 'TLSv1.2', ciphers: '${GCM}', rejectUnauthorized: false }
      const report = (outcome) => () => setImmediate(() => process.exit(console.log(outcome)))
      tls.connect(server.address().port, '127.0.0.1', client, report('served')).on('error', report('refused'))
    })`
  const run = async (flag) => {
    const options = { cwd: path.join(__dirname, '../..'), env: { ...process.env, NODE_OPTIONS: flag } }
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ['-e', program], options)
    return [stdout.trim(), stderr.includes('UNODE_LEFT_ON_NODE')]
  }
  assert.deepEqual(await Promise.all(['--tls-min-v1.3', `--tls-cipher-list=${CHACHA}`, '--trace-tls'].map(run)), [
    ['refused', false],
    ['refused', false],
    ['served', true],
  ])
})

test('serve() honours serverOptions and ssl_ciphers, or refuses them by name', async (t) => {
  const fetch = () => new Response()
  const { keyFile, certFile } = pemFiles(t)
  for (const options of [
    { serverOptions: { ...localhost, ciphers: CHACHA } },
    { ssl: true, server: { key_file_name: keyFile, cert_file_name: certFile, ssl_ciphers: CHACHA } },
  ]) {
    const { port } = await new Promise((resolve) => {
      const server = serve({ fetch, port: 0, hostname: '127.0.0.1', ...options }, resolve)
      t.after(() => server.close())
    })
    assert.deepEqual(await outcomesAt(t, port, CLIENTS.slice(-2)), ['refused', CHACHA])
  }
  for (const [name, value] of Object.entries({ sigalgs: 'ECDSA+SHA256', blockList: new net.BlockList() })) {
    assert.throws(() => serve({ fetch, serverOptions: { ...localhost, [name]: value } }), new RegExp(`"${name}"`))
  }
})

test('serve() warns once of serverOptions that change nothing for a client', async (t) => {
  const warnings = []
  const log = { error: assert.ifError, warn: (_format, names) => warnings.push(names) }
  const options = { fetch: () => new Response(), hostname: '127.0.0.1', log, listen: false }
  const serverOptions = { ...localhost, ciphers: CHACHA, enableTrace: true, allowPartialTrustChain: true }
  for (let count = 0; count < 2; count++) {
    const server = serve({ ...options, serverOptions })
    t.after(() => server.close())
    const { port } = await server.listen()
    assert.deepEqual(await outcomesAt(t, port, CLIENTS.slice(-2)), ['refused', CHACHA])
  }
  assert.deepEqual(warnings, ['serverOptions.enableTrace, serverOptions.allowPartialTrustChain'])
  const checksClients = { ...serverOptions, requestCert: true }
  assert.throws(() => serve({ ...options, serverOptions: checksClients }), /"allowPartialTrustChain"/)
})

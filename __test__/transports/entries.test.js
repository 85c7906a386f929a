'use strict'
// What the entry points make of TLS, beyond the contract.

const assert = require('node:assert/strict')
const { createPrivateKey } = require('node:crypto')
const { once } = require('node:events')
const { test } = require('node:test')
const express = require('unode-rs/express')
const { serve, tlsinfo } = require('unode-rs/fetch')
const https = require('unode-rs/https')
const { ca, identity, localhost, pemFiles } = require('../support/certificates')
const { gate, until } = require('../support/client')
const { portOf } = require('../support/node-http')
const { serveProgram } = require('../support/program')
const { askOn, askSecurely, connectSecurely, nameShown, openSession } = require('../support/secure')

const HOST = '127.0.0.1'
const renewed = identity('renewed', { names: [HOST] })

function uwsOptions(t, passphrase = 'sesame') {
  const lock = { type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'sesame' }
  const files = pemFiles(t, { key: createPrivateKey(localhost.key).export(lock), cert: localhost.cert, ca })
  return { key_file_name: files.keyFile, cert_file_name: files.certFile, ca_file_name: files.caFile, passphrase }
}

/** Each answers with the name of a verified client, and resolves to its server and port. */
const UWS_ENTRIES = {
  async fetch(t, options) {
    const fetch = (request) =>
      new Response(tlsinfo(request).authorized ? tlsinfo(request).certificate.subject : 'nobody')
    const quiet = { signals: false, handleUncaught: false, listen: false, log: { error() {} }, timeout: 0 }
    const server = serve({ fetch, bind: HOST, port: 0, ssl: true, server: options, ...quiet })
    t.after(() => server.close())
    return { server, port: (await server.listen()).port }
  },
  async express(t, options) {
    const app = express({ uwsOptions: options })
    app.use(({ socket }, res) => res.send(socket.authorized ? socket.getPeerX509Certificate().subject : 'nobody'))
    const server = app.listen(0, HOST)
    return { server, port: await portOf(t, server) }
  },
}

for (const [entry, start] of Object.entries(UWS_ENTRIES)) {
  test(`${entry} takes the names of uWebSockets.js, shows client certificates and renews its own`, async (t) => {
    const { server, port } = await start(t, uwsOptions(t))
    const member = identity('member')
    assert.equal((await askSecurely(port, 'GET /')).text, 'nobody')
    assert.equal((await askSecurely(port, 'GET /', member)).text, 'CN=member')
    server.setSecureContext(renewed)
    assert.equal(await nameShown(t, port), 'renewed')
    assert.equal((await askOn(openSession(t, `https://${HOST}:${port}`, member))).text, 'CN=member')
  })

  test(`${entry} fails to listen with a wrong passphrase`, async (t) => {
    await assert.rejects(start(t, uwsOptions(t, 'barley')), {
      code: 'UNODE_INVALID_TLS',
      message: /passphrase is wrong/,
    })
  })
}

test('Express parses a body of unknown length, and knows its host, over HTTP/2', async (t) => {
  const app = express({ engine: { tls: localhost } }).use(express.json())
  app.post('/', (req, res) => res.json([req.body, req.hostname, req.secure, req.httpVersion]))
  const session = openSession(t, `https://${HOST}:${await portOf(t, app.listen(0, HOST))}`)
  const reply = await askOn(session, { ':method': 'POST', 'content-type': 'application/json' }, '{"a":1}')
  assert.deepEqual(reply.json(), [{ a: 1 }, HOST, true, '2.0'])
})

test('over HTTP/2, trailers cross both ways, and a destroyed response costs no other', async (t) => {
  const [arrived, release] = [gate(), gate()]
  const server = https.createServer(localhost, async (req, res) => {
    if (req.url === '/doomed') return res.destroy()
    await req.toArray()
    arrived.open()
    await release
    res.writeHead(200, { Trailer: 'X-Sum' }).write('body')
    res.addTrailers({ 'X-Sum': req.trailers['x-sum'] })
    res.end()
  })
  const session = openSession(t, `https://${HOST}:${await portOf(t, server.listen(0, HOST))}`)
  const stream = session.request({ ':method': 'POST' }, { waitForTrailers: true })
  const trailers = once(stream, 'trailers')
  stream
    .on('wantTrailers', () => stream.sendTrailers({ 'x-sum': '7' }))
    .resume()
    .end('body')
  await arrived
  await assert.rejects(askOn(session, { ':path': '/doomed' }), { code: 'ERR_HTTP2_STREAM_ERROR' })
  release.open()
  assert.equal((await trailers)[0]['x-sum'], '7')
})

test('over HTTP/2, what is written past the declared length is left out', async (t) => {
  const server = https.createServer(localhost, (_req, res) => {
    res.writeHead(200, { 'Content-Length': 2 }).write('abcd', () => res.end())
  })
  const session = openSession(t, `https://${HOST}:${await portOf(t, server.listen(0, HOST))}`)
  assert.equal((await askOn(session)).text, 'ab')
})

test('ALPNProtocols decides on HTTP/2, as a list or as bytes', async (t) => {
  for (const [ALPNProtocols, agreed] of [
    [['http/1.1'], 'http/1.1'],
    [['h2', 'http/1.1'], 'h2'],
    [new TextEncoder().encode('\x08http/1.1'), 'http/1.1'],
  ]) {
    const port = await portOf(t, https.createServer({ ...localhost, ALPNProtocols }).listen(0, HOST))
    const { socket } = await connectSecurely(t, port, { ALPNProtocols: ['h2', 'http/1.1'] })
    assert.equal(socket.alpnProtocol, agreed)
  }
})

test('closeIdleConnections ends an idle HTTP/2 connection with GOAWAY', async (t) => {
  const server = https.createServer({ ...localhost, keepAliveTimeout: 0 }, (_req, res) => res.end('hello'))
  const session = openSession(t, `https://${HOST}:${await portOf(t, server.listen(0, HOST))}`)
  await askOn(session)
  server.closeIdleConnections()
  await until(() => session.destroyed)
  assert.equal(session.goaways[0], 0)
})

test('HTTP/2 connections are shared among threads, and a worker can renew the certificate', async (t) => {
  const { port } = await serveProgram(t, require.resolve('./programs/threads'), { given: { tls: localhost } })
  const sessions = [0, 1].map(() => openSession(t, `https://${HOST}:${port}`))
  const threads = await Promise.all(sessions.map(async (session) => (await askOn(session)).json().thread))
  assert.equal(new Set(threads).size, 2)
  const inWorker = sessions[threads.findIndex(Boolean)]
  assert.equal((await askOn(inWorker, { ':method': 'POST' }, JSON.stringify(renewed))).text, 'renewed')
  assert.deepEqual([await nameShown(t, port), await nameShown(t, port)], ['renewed', 'renewed'])
})

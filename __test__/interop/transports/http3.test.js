'use strict'

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const path = require('node:path')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const { promisify } = require('node:util')
const { serveApp } = require('../../support/app')
const { ca, identity, issue, localhost, pemFiles } = require('../../support/certificates')
const { gate, until } = require('../../support/client')
const aioquic = require('./aioquic')

const Code = { NO_ERROR: 0x100, EXCESSIVE_LOAD: 0x107, REQUEST_REJECTED: 0x10b, MESSAGE_ERROR: 0x10e }

async function serve(t, { tls, ...options } = {}) {
  const [held, release] = [[], gate()]
  const setUp = (app) => {
    app.get('/', ({ httpVersion, ip, tls }) => [httpVersion, ip, tls.alpnProtocol, tls.certificate?.subject].join(' '))
    app.post('/', (req) => req.text())
    app.get('/held', (req) => {
      held.push(req.signal)
      return release.then(() => 'released')
    })
  }
  const served = await serveApp(t, setUp, { tls: { ...localhost, ...tls }, http3: true, ...options })
  return { ...served, held, release, connect: (options) => aioquic.connect(t, served.port, options) }
}

const textOf = async (request) => text((await request.response).body)
const statusOf = async (request) => (await request.response).status
const eventOf = (call, name) => until(() => call.events.find(({ event }) => event === name))

test('connections are served on every I/O thread, and know their peer', async (t) => {
  const { connect } = await serve(t, { ioThreads: 2 })
  for (const call of [connect(), connect()]) assert.equal(await textOf(call('GET', '/')), '3.0 127.0.0.1 h3 ')
})

test('client certificates are checked', async (t) => {
  const { connect } = await serve(t, { tls: { ca, requestCert: true } })
  assert.match(await textOf(connect(pemFiles(t, identity('member')))('GET', '/')), /CN=member$/)
  await assert.rejects(textOf(connect()('GET', '/')))
})

test('names and renewals apply as over TCP', async (t) => {
  const { app, connect } = await serve(t, { tls: { sni: { '*.shop.test': identity('*.shop.test') } } })
  const old = connect({ servername: 'www.shop.test' })
  assert.equal(await statusOf(old('GET', '/')), 200)
  const issuer = issue('Next Authority', { isAuthority: true })
  app.setSecureContext(identity('localhost', { issuer }))
  assert.equal(await statusOf(connect({ ca: issuer.cert })('GET', '/')), 200)
  assert.equal(await statusOf(old('GET', '/')), 200)
})

test('the limits on heads hold, and cost only their stream', async (t) => {
  const call = (await serve(t, { maxHeaderSize: 500, maxHeadersCount: 3 })).connect()
  assert.equal(await statusOf(call('GET', '/', { large: 'x'.repeat(600) })), 431)
  assert.equal(await statusOf(call('GET', '/', { a: '1', b: '1', c: '1', d: '1' })), 431)
  await assert.rejects(statusOf(call('GET', '/', { huge: '~'.repeat(2500) })), { code: Code.MESSAGE_ERROR })
  await assert.rejects(statusOf(call('GET', '/', { connection: 'close' })), { code: Code.MESSAGE_ERROR })
  assert.equal(await statusOf(call('GET', '/')), 200)
})

test('a body is held to its declared length, and an empty frame does not end it', async (t) => {
  const call = (await serve(t)).connect()
  const post = (headers, ...pieces) => {
    const request = call('POST', '/', headers)
    for (const piece of pieces) request.write(piece)
    request.end()
    return request
  }
  assert.equal(await textOf(post({}, 'one', '', 'two')), 'onetwo')
  for (const length of ['2', '9']) {
    const outcome = await statusOf(post({ 'content-length': length }, 'three')).catch((error) => error.code)
    assert.ok([400, Code.MESSAGE_ERROR].includes(outcome), `${outcome} for a length of ${length}`)
  }
})

test('a stalled body gets 408, and an idle connection is closed', async (t) => {
  const call = (await serve(t, { stallTimeout: 200, keepAliveTimeout: 100 })).connect()
  const request = call('POST', '/')
  request.write('the start')
  assert.equal(await statusOf(request), 408)
  assert.equal((await eventOf(call, 'closed')).code, Code.NO_ERROR)
})

test('a client may cancel a page of requests, but not go on without end', async (t) => {
  const { connect, held } = await serve(t)
  const call = connect()
  const closed = () => call.events.find(({ event }) => event === 'closed')
  // On a slow machine the count may start anew on the way.
  for (let sent = 0; sent < 5000 && !closed(); sent += 100) {
    const requests = Array.from({ length: 100 }, () => call('GET', '/held'))
    await until(() => held.length === sent + 100 || closed())
    for (const request of requests) request.cancel()
    await until(() => held.every((signal) => signal.aborted))
  }
  assert.equal(closed()?.code, Code.EXCESSIVE_LOAD)
  assert.ok(held.length > 1000, `after ${held.length}`)
  assert.equal(await statusOf(connect()('GET', '/')), 200)
})

test('past 256 unfinished handshakes a client must prove its address, and is then served', async (t) => {
  const { connect, port } = await serve(t, { tls: { handshakeTimeout: 0 } })
  const { stdout } = await promisify(execFile)(aioquic.PYTHON, [path.join(__dirname, 'h3_half_open.py'), port])
  assert.equal(stdout.trim(), '256')
  assert.equal(await statusOf(connect()('GET', '/')), 200)
})

test('GOAWAY names the first request that is not served', async (t) => {
  const { app, connect, held, release } = await serve(t)
  const call = connect()
  const request = call('GET', '/held')
  await until(() => held.length === 1)
  const closing = app.close({ timeout: Infinity })
  assert.equal((await eventOf(call, 'goaway')).stream, 4)
  await assert.rejects(statusOf(call('GET', '/')), { code: Code.REQUEST_REJECTED })
  release.open()
  assert.equal(await textOf(request), 'released')
  await closing
  assert.equal((await eventOf(call, 'closed')).code, Code.NO_ERROR)
})

test('QUIC connections count towards maxConnections, and are cut off by a close that times out', async (t) => {
  const { app, connect, held } = await serve(t, { maxConnections: 1 })
  const request = connect()('GET', '/held')
  await until(() => held.length === 1)
  await eventOf(connect(), 'closed')
  await app.close({ timeout: 0 })
  await assert.rejects(textOf(request))
  await until(() => held[0].aborted)
})

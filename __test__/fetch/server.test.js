'use strict'

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const { once } = require('node:events')
const http2 = require('node:http2')
const { test } = require('node:test')
const { format } = require('node:util')
const { gunzipSync } = require('node:zlib')
const { Server, serve } = require('unode-rs/fetch')
const { ca, identity, localhost, pemFiles } = require('../support/certificates')
const { ask, gate, head, sleep } = require('../support/client')
const { serveFetch } = require('../support/fetch')
const { askSecurely, connectSecurely } = require('../support/secure')

const echoUrl = (request) => new Response(request.url)
const listeners = () =>
  ['SIGINT', 'SIGTERM', 'uncaughtException', 'unhandledRejection'].map((name) => process.listenerCount(name))

test('the callback gets the address and the server, and closing leaves nothing on the process', async () => {
  const before = listeners()
  const called = gate()
  const server = serve({ fetch: echoUrl, hostname: '127.0.0.1', port: null }, (...args) => called.open(args))
  const [info, same] = await called
  const { port } = info
  assert.deepEqual(info, { address: '127.0.0.1', family: 'IPv4', port, url: `http://127.0.0.1:${port}` })
  assert.deepEqual([same === server, server instanceof Server, server.port, server.address()], [true, true, port, info])
  assert.deepEqual(
    listeners(),
    before.map((count) => count + 1),
  )
  await server.close()
  assert.deepEqual([listeners(), server.address(), server.port], [before, null, null])
})

test('the entry has the same names under import', async () => {
  const { default: whole, 'module.exports': _, ...named } = await import('unode-rs/fetch')
  assert.deepEqual(named, { ...whole })
})

test('listen: false waits, a closed server may listen again, and without a callback the address is logged', async (t) => {
  const lines = []
  const log = { error: assert.ifError, info: (...args) => lines.push(format(...args)) }
  const server = new Server({ fetch: echoUrl, bind: 'localhost', port: '0', listen: false, log })
  t.after(() => server.close())
  await sleep(0)
  assert.equal(server.address(), null)
  for (let round = 0; round < 2; round++) {
    const { address, port, url } = await server.listen()
    assert.equal((await ask(port, 'GET /', { host: address })).status, 200)
    assert.equal(lines[round], `Listening on ${url}`)
    await new Promise((resolve) => server.close(resolve))
  }
})

test('listen() rejects for a busy port', async (t) => {
  const { port } = await serveFetch(t, echoUrl)
  await assert.rejects(serve({ fetch: echoUrl, bind: '127.0.0.1', port }).listen(), { code: 'EADDRINUSE' })
})

test('an object with a fetch method keeps its this, and the handler gets the server', async (t) => {
  const app = {
    word: 'mine',
    fetch(_request, env) {
      return new Response(`${this.word} ${env.server.port}`)
    },
  }
  const { ask, port } = await serveFetch(t, app)
  assert.equal((await ask('GET /')).text, `mine ${port}`)
})

test('close() waits for a request, then runs each hook once, past one that fails', async (t) => {
  const [arrived, released, order] = [gate(), gate(), []]
  const handler = () => {
    arrived.open()
    return released.then(() => new Response('done'))
  }
  const shutdown = [(given) => order.push(given === server), () => assert.fail('hook'), sleep(0)]
  const { server, ask, logged } = await serveFetch(t, handler, { shutdown, timeout: 20_000 })
  server.addShutdownHandler(() => order.push('added'))
  const reply = ask('GET /')
  await arrived
  const closed = server.close()
  await assert.rejects(ask('GET /'), { code: 'ECONNREFUSED' })
  assert.deepEqual(order, [])
  released.open()
  assert.equal((await reply).text, 'done')
  await closed
  await server.close()
  assert.deepEqual([order, logged.map((error) => error.message)], [[true, 'added'], ['hook']])
})

test('stop() lets a request go on, and close() cuts it off after the timeout', async (t) => {
  const arrived = gate()
  const handler = (request) => new Promise(() => arrived.open(request.signal))
  const { server, connect, ask } = await serveFetch(t, handler, { timeout: 30 })
  const wire = (await connect()).send(head('GET /'))
  const signal = await arrived
  server.stop()
  await assert.rejects(ask('GET /'), { code: 'ECONNREFUSED' })
  await sleep(60)
  assert.equal(signal.aborted, false)
  await server.close()
  assert.deepEqual([await wire.ended(), signal.aborted], ['', true])
})

test('uws and createServer are accepted with one warning, and unknown names in silence', async (t) => {
  const warnings = []
  const log = { error: assert.ifError, warn: (...args) => warnings.push(format(...args)) }
  for (const options of [{ unknown: 1 }, { uws: {}, createServer: assert.fail }, { uws: {} }]) {
    assert.equal((await (await serveFetch(t, echoUrl, { log, ...options })).ask('GET /')).status, 200)
  }
  assert.equal((await (await serveFetch(t, undefined, { log, uws: {} })).ask('GET /')).status, 404)
  assert.equal(warnings.length, 1)
  assert.match(warnings[0], /ignores: uws, createServer/)
})

test('a wrong option throws at once, with its name', () => {
  const wrong = { fetch: 1, port: 70_000, bind: 1, signals: 'SIGNOPE', shutdown: [1], timeout: -1, log: {} }
  for (const [name, value] of Object.entries({ ...wrong, threads: 0, ssl: true, http3: true })) {
    const expected = { code: 'UNODE_INVALID_OPTION', message: new RegExp(`"${name}"`) }
    assert.throws(() => serve({ fetch: echoUrl, listen: false, [name]: value }), expected)
  }
  assert.throws(() => serve(), { code: 'UNODE_INVALID_OPTION' })
})

test("the engine's limits and compression apply", async (t) => {
  const page = 'text '.repeat(2000)
  const { ask } = await serveFetch(t, () => new Response(page), { maxHeaderSize: 1024, compression: true })
  assert.equal((await ask('GET /', { headers: { a: 'x'.repeat(2000) } })).status, 431)
  assert.equal(String(gunzipSync((await ask('GET /', { headers: { 'accept-encoding': 'gzip' } })).bytes)), page)
})

test('requests share no async context', async (t) => {
  const storage = new AsyncLocalStorage()
  const { ask } = await serveFetch(t, async (request) => {
    const inherited = storage.getStore()
    storage.enterWith(request.url)
    await request.text()
    return Response.json([inherited, storage.getStore() === request.url])
  })
  const replies = await Promise.all([1, 2, 3, 4].map((n) => ask(`POST /${n}`, { body: 'x'.repeat(n * 10_000) })))
  for (const reply of replies) assert.deepEqual(reply.json(), [null, true])
})

test('each way to ask for TLS serves it, and the URL says so', async (t) => {
  const { keyFile, certFile } = pemFiles(t)
  const server = { key_file_name: keyFile, cert_file_name: certFile }
  for (const options of [
    { ssl: true, server },
    { http3: true, server },
    { tls: localhost },
    { serverOptions: localhost },
  ]) {
    const { port, url } = await serveFetch(t, echoUrl, options)
    assert.deepEqual([url, (await askSecurely(port, 'GET /a')).text], [`https://127.0.0.1:${port}`, `${url}/a`])
  }
  const plain = await serveFetch(t, echoUrl, { server })
  assert.match((await plain.ask('GET /')).text, /^http:/)
})

test('over HTTP/2 the URL has the authority, and the certificate can be renewed', async (t) => {
  const { server, port, url } = await serveFetch(t, echoUrl, { tls: localhost })
  const session = http2.connect(url, { ca })
  t.after(() => session.destroy())
  await once(session, 'connect')
  assert.equal(String(await session.request({ ':path': '/a?b' }).toArray()), `${url}/a?b`)
  session.close()
  server.setSecureContext(identity('renewed', { names: ['127.0.0.1'] }))
  assert.equal((await connectSecurely(t, port)).socket.getPeerCertificate().subject.CN, 'renewed')
})

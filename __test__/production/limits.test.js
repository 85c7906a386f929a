'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')
const { serveProgram } = require('../support/program')
const { SERVICE } = require('../support/threads')

const site = (app) => app.get('/', () => 'hello').post('/', (req) => req.text())
const serve = (t, options) => serveApp(t, site, options)

test('a misspelt option or a wrong value throws and names itself', () => {
  const wrong = {
    thread: 2,
    keepaliveTimeout: 5,
    threads: 0,
    ioThreads: 'auto',
    entry: 5,
    startupTimeout: 0,
    reusePort: 'yes',
    bodyLimit: '1mb',
    maxHeaderSize: 0,
    maxHeadersCount: 1e6,
    headersTimeout: -1,
    keepAliveTimeout: Number.NaN,
    stallTimeout: 0.5,
    maxConnections: null,
    maxPendingRequests: Infinity,
    shutdown: 'SIGTERM',
  }
  for (const [name, value] of Object.entries(wrong)) {
    const expected = { name: 'TypeError', code: 'UNODE_INVALID_OPTION', message: new RegExp(`"${name}"`) }
    assert.throws(() => new App({ [name]: value }), expected)
  }
})

test('maxHeaderSize and maxHeadersCount refuse with 431, and pass what is within them', async (t) => {
  const { connect } = await serve(t, { maxHeaderSize: 1000, maxHeadersCount: 10 })
  const statusOf = async (headers) =>
    (await (await connect()).send(head('GET /', headers)).received('\r\n')).slice(9, 12)
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`h${index}`, 'v']))
  assert.deepEqual(
    [await statusOf({ big: 'x'.repeat(900) }), await statusOf({ big: 'x'.repeat(1000) })],
    ['200', '431'],
  )
  assert.deepEqual([await statusOf(many(9)), await statusOf(many(10))], ['200', '431'])
})

test('headersTimeout ends a head that trickles with 408, and a silent connection without a word', async (t) => {
  const { connect } = await serve(t, { headersTimeout: 300 })
  const trickling = (await connect()).send('GET / HTTP/1.1\r\nHost: x\r\nX-Slow: ')
  const silent = await connect()
  await until(() => trickling.send('a').text !== '')
  assert.match(trickling.text, /^HTTP\/1.1 408 /)
  assert.equal(await silent.ended(), '')
})

test('keepAliveTimeout closes an idle connection, and headersTimeout does not', async (t) => {
  const { connect } = await serve(t, { keepAliveTimeout: 100 })
  assert.match(await (await connect()).send(head('GET /')).ended(), /^HTTP\/1.1 200 .*hello$/s)

  const wire = (await (await serve(t, { headersTimeout: 400 })).connect()).send(head('GET /'))
  await wire.received('hello')
  await sleep(600)
  await wire.send(head('GET /')).received(/hello.*hello/s)
})

test('stallTimeout ends a body that stops with 408, but not one that is only slow', async (t) => {
  const { connect } = await serve(t, { stallTimeout: 600 })
  const stalled = (await connect()).send(`${head('POST /', { 'Content-Length': 20 })}a`)
  const slow = (await connect()).send(head('POST /', { 'Content-Length': 20 }))
  for (let sent = 0; sent < 20; sent++) await sleep(50, slow.send('b'))
  assert.match(await slow.received('b'.repeat(20)), /^HTTP\/1.1 200 /)
  assert.match(await stalled.ended(), /^HTTP\/1.1 408 /)
})

test('stallTimeout aborts a reply that the client does not read', async (t) => {
  const aborted = gate()
  async function flood(req, res) {
    const { signal } = req
    while (!signal.aborted) if (!res.write(Buffer.alloc(65536))) await res.drained()
    aborted.open()
  }
  const { app, connect } = await serveApp(t, (app) => app.get('/', flood), { stallTimeout: 100 })
  const wire = (await connect()).send(head('GET /'))
  wire.socket.pause()
  await aborted
  await until(() => app.stats().connections === 0 && app.stats().handles === 0)
})

test('no timeout cuts off a slow handler, a quiet stream, or a body that the handler leaves waiting', async (t) => {
  const release = gate()
  const setUp = (app) => {
    app.get('/slow', () => release.then(() => 'at last'))
    app.get('/quiet', (_req, res) => {
      res.write('begun')
      release.then(() => res.end('at last'))
    })
    app.post('/late', async (req) => {
      const body = req.stream()
      await release
      return String(Buffer.concat(await body.toArray()).length)
    })
  }
  const { ask } = await serveApp(t, setUp, { headersTimeout: 400, keepAliveTimeout: 100, stallTimeout: 400 })
  const replies = Promise.all([ask('GET /slow'), ask('GET /quiet'), ask('POST /late', { body: Buffer.alloc(4e6) })])
  await sleep(1000)
  release.open()
  assert.deepEqual(
    (await replies).map(({ text }) => text),
    ['at last', 'begunat last', '4000000'],
  )
})

test('past maxConnections a new one is closed, until another has gone', async (t) => {
  const { app, ask, connect } = await serve(t, { maxConnections: 2 })
  const [first, second] = [await connect(), await connect()]
  assert.equal(await (await connect()).ended(), '')
  await second.send(head('GET /')).received('hello')
  first.socket.destroy()
  await until(() => app.stats().connections === 1)
  assert.equal((await ask('GET /')).text, 'hello')
})

test('past maxPendingRequests the engine answers 503 while JavaScript is still blocked', async (t) => {
  const service = await serveProgram(t, SERVICE, { given: { maxPendingRequests: 3 } })
  const blocked = service.ask('GET /block/1500')
  await service.told('blocking')
  const replies = await Promise.all(Array.from({ length: 8 }, () => service.ask('GET /')))
  const summary = replies.map(({ status, headers }) => `${status} ${headers['retry-after']}`).sort()
  assert.deepEqual(summary, [...Array(3).fill('200 undefined'), ...Array(5).fill('503 1')])
  assert.deepEqual([(await blocked).status, (await service.ask('GET /')).status], [200, 200])
})

test('out of descriptors, the server goes on with what it has and then recovers', {
  skip: process.platform === 'win32',
}, async (t) => {
  const launcher = ['sh', '-c', 'ulimit -n 64 && exec "$@"', 'sh', process.execPath]
  const service = await serveProgram(t, SERVICE, { launcher })
  const wires = []
  while (wires.length < 80) wires.push(await service.connect())
  const [first, last] = [wires[0], wires.pop().send(head('GET /say/recovered'))]
  await first.send(head('GET /say/served')).received('served')
  await sleep(200)
  assert.equal(last.text, '')
  for (const wire of wires) wire.socket.destroy()
  await last.received('recovered')
  assert.equal(service.output, '')
})

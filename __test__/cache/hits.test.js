'use strict'
// What a request gets from a stored reply.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { Hono } = require('hono')
const { App, cors, fixed, requestId } = require('unode-rs')
const express = require('unode-rs/express')
const { serve, serveStatic } = require('unode-rs/fetch')
const { createServer } = require('unode-rs/http')
const { serveApp } = require('../support/app')
const { SHARED, isHit, serveCached } = require('../support/cache')
const { ask, connect, head, sleep, until } = require('../support/client')
const { decoded, decoders, noise, prose } = require('../support/files')
const { temporaryFolder } = require('../support/folder')

const MODIFIED = 'Sun, 06 Nov 1994 08:49:37 GMT'
const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/
const page = (_req, res) => res.header('cache-control', 's-maxage=600').send('page')

test('a hit has the status and headers of its reply, but none that are about one connection or client', async (t) => {
  const own = { connection: 'x-hop', 'x-hop': '1', 'ratelimit-remaining': '3', 'x-ratelimit-limit': '5' }
  const headers = { ...SHARED, ...own, link: ['</a>', '</b>'], age: '100', 'cache-status': 'inner; hit' }
  const { get } = await serveCached(t, () => ({ status: 404, headers }))
  await get('/')
  const hit = await get('/', { 'if-none-match': '*', range: 'bytes=0-0' })
  assert.deepEqual([hit.status, hit.text, hit.headers.link], [404, '1', '</a>, </b>'])
  assert.equal(hit.headers['cache-status'], 'inner; hit, unode-rs; hit')
  assert.ok(hit.headers.age >= 100 && hit.headers.age < 160)
  for (const [name, value] of Object.entries(own)) assert.notEqual(hit.headers[name], value)
})

test('a reply grows older under its first date, and is not served past its lifetime', async (t) => {
  const { get } = await serveCached(t, ({ path }) =>
    path === '/short' ? { headers: { 'cache-control': 's-maxage=1' } } : {},
  )
  const short = await get('/short')
  await get('/long')
  const { date } = (await get('/long')).headers
  await until(async () => (await get('/long')).headers.age >= 1)
  assert.equal((await get('/long')).headers.date, date)
  assert.notEqual((await get('/short')).text, short.text)
})

test('conditions and ranges are answered from the stored reply', async (t) => {
  const reply = ({ path }) => ({
    headers: { ...SHARED, etag: path === '/weak' ? 'W/"a"' : '"a"', 'last-modified': MODIFIED },
    body: '0123456789',
  })
  const { get, runs } = await serveCached(t, reply)
  await Promise.all([get('/strong'), get('/weak')])
  for (const [path, headers, status, text = '', range] of [
    ['/strong', { 'if-none-match': '"b", W/"a"' }, 304],
    ['/weak', { 'if-none-match': '"a"' }, 304],
    ['/weak', { 'if-none-match': 'W/"a"' }, 304],
    ['/weak', { 'if-none-match': '"b"', 'if-modified-since': MODIFIED }, 200, '0123456789'],
    ['/weak', { 'if-modified-since': MODIFIED }, 304],
    ['/strong', { 'if-match': '"a"' }, 200, '0123456789'],
    ['/weak', { 'if-match': '"a"' }, 412],
    ['/strong', { range: 'bytes=2-4', 'if-range': '"a"' }, 206, '234', 'bytes 2-4/10'],
    ['/weak', { range: 'bytes=2-4', 'if-range': 'W/"a"' }, 200, '0123456789'],
    ['/strong', { range: 'bytes=10-' }, 416, '', 'bytes */10'],
  ]) {
    const got = await get(path, headers)
    assert.deepEqual(
      [got.status, got.text, got.headers['content-range']],
      [status, text, range],
      JSON.stringify(headers),
    )
    assert.equal(got.headers['cache-control'], status < 400 ? 's-maxage=600' : undefined)
  }
  assert.equal(runs.length, 2)
})

test('pipelined requests and HTTP/1.0 get hits in order', async (t) => {
  const { get, connect } = await serveCached(t, ({ path }, run) => ({ body: `<${path} ${run}>` }))
  await get('/a', { host: 'localhost' })
  const wire = (await connect()).send(head('GET /a') + head('GET /b') + head('HEAD /a') + head('GET /b'))
  const text = await wire.send('GET /a HTTP/1.0\r\nHost: localhost\r\n\r\n').ended()
  assert.deepEqual(text.match(/<.*?>/g), ['</a 1>', '</b 2>', '</b 2>', '</a 1>'])
})

test("node:http's timers leave a connection alone that gets only hits, whose heads come in pieces", async (t) => {
  const server = createServer({ engine: { cache: true } }, (_req, res) => res.writeHead(200, SHARED).end('page'))
  server.timeout = 300
  server.keepAliveTimeout = 600_000
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  const { port } = server.address()
  await ask(port, 'GET /', { headers: { host: 'localhost' } })
  const wire = await connect(t, port)
  for (let count = 1; count <= 4; count++) {
    wire.send('GET / HT')
    await sleep(20)
    wire.send('TP/1.1\r\nHost: localhost\r\n\r\n')
    await until(() => wire.closed || wire.text.split('page').length > count)
    await sleep(count === 1 ? 400 : 0)
  }
  assert.deepEqual([wire.closed, server.stats().cache.hits], [false, 4])
})

test('one stored reply serves every coding, and each is compressed once', async (t) => {
  const body = prose(100_000)
  const { app, get, runs } = await serveCached(t, () => ({ body }), { compression: true })
  await get('/')
  for (const coding of Object.keys(decoders)) {
    const { size } = app.stats().cache
    for (const reply of [
      await get('/', { 'accept-encoding': coding }),
      await get('/', { 'accept-encoding': coding }),
    ]) {
      assert.deepEqual([reply.headers['content-encoding'], reply.headers.vary], [coding, 'Accept-Encoding'])
      assert.equal(decoded(reply), body)
      assert.equal(app.stats().cache.size, size + reply.bytes.length)
    }
  }
  assert.deepEqual([(await get('/')).text === body, runs.length], [true, 1])
})

test('files that JavaScript sends are stored with their true bytes', async (t) => {
  const files = { small: noise(100), large: noise(3_000_000) }
  const app = express({ engine: { cache: { maxEntrySize: 4_000_000 } } })
  const server = app.use(express.static(temporaryFolder(t, files), { maxAge: '1h' })).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.after(() => server.close())
  for (const [name, bytes] of Object.entries(files)) {
    const replies = [await ask(server.address().port, `GET /${name}`), await ask(server.address().port, `GET /${name}`)]
    assert.deepEqual(replies.map(isHit), [false, true])
    assert.ok(replies.every((reply) => reply.bytes.equals(bytes)))
  }
})

test('a site that compresses by itself does so for hits too', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': prose(5000) })
  const hono = new Hono().use(serveStatic(folder, { maxAge: 600, encodings: true }))
  const quiet = { signals: false, handleUncaught: false, listen: false, log: { error: assert.fail } }
  const server = serve({ fetch: hono.fetch, bind: '127.0.0.1', port: 0, cache: true, ...quiet })
  const { port } = await server.listen()
  t.after(() => server.close())
  for (const [coding, hits] of [
    ['gzip', false],
    ['gzip', true],
    ['identity', false],
    ['gzip', true],
  ]) {
    const reply = await ask(port, 'GET /a.txt', { headers: { 'accept-encoding': coding } })
    assert.deepEqual([reply.headers['content-encoding'] ?? 'identity', isHit(reply)], [coding, hits])
    assert.equal(decoded(reply), prose(5000))
  }
})

test('what the engine answers by itself is not stored again', async (t) => {
  const { app, ask } = await serveApp(t, (app) => app.get('/', fixed('a', { headers: SHARED })), { cache: true })
  assert.deepEqual([(await ask('GET /')).text, (await ask('GET /')).text], ['a', 'a'])
  assert.deepEqual(app.stats().cache, { hits: 0, misses: 0, entries: 0, size: 0 })
})

test('cors() answers each origin rightly, even if a handler replaces its Vary', async (t) => {
  const origin = ['https://a.example', 'https://b.example']
  const setUp = (app) => app.use(cors({ origin })).get('/', (req, res) => page(req, res.header('vary', 'Accept')))
  const { ask } = await serveApp(t, setUp, { cache: true })
  for (const hits of [false, true]) {
    for (const from of [undefined, ...origin, 'https://c.example']) {
      const reply = await ask('GET /', { headers: from && { origin: from } })
      const allowed = origin.includes(from) ? from : undefined
      assert.deepEqual([reply.headers['access-control-allow-origin'], isHit(reply)], [allowed, hits])
    }
  }
})

test("requestId() gives each hit an id of its own, or repeats a trusted proxy's", async (t) => {
  for (const [trustProxy, repeats] of [
    [false, false],
    [['10.0.0.0/8', '::1'], false],
    [['loopback'], true],
    [1, true],
  ]) {
    const setUp = (app) => app.use(requestId({ header: 'X-Trace' })).get('/', page)
    const { ask } = await serveApp(t, setUp, { cache: true, trustProxy })
    const idFor = async (given) => (await ask('GET /', { headers: given && { 'x-trace': given } })).headers['x-trace']
    const ids = [await idFor('first'), await idFor(), await idFor(), await idFor('not plausible')]
    assert.equal(new Set(ids).size, 4)
    for (const id of ids.slice(1)) assert.match(id, UUID)
    assert.match(await idFor('given'), repeats ? /^given$/ : UUID)
  }
})

test('app.request() goes through a cache too, which purge() reaches', async () => {
  const app = new App({ cache: true }).get('/', page)
  const statusOf = async () => (await app.request('/')).headers.get('cache-status')
  assert.deepEqual([await statusOf(), await statusOf()], ['unode-rs; fwd=miss; stored', 'unode-rs; hit'])
  app.purge()
  assert.equal(await statusOf(), 'unode-rs; fwd=miss; stored')
  await app.close()
})

test('without the option nothing is stored, said or counted', async (t) => {
  const { app, get } = await serveCached(t, undefined, { cache: undefined })
  app.purge()
  assert.deepEqual([(await get('/')).headers['cache-status'], (await get('/')).text], [undefined, '2'])
  assert.equal('cache' in app.stats(), false)
  for (const cache of [1, { size: 1 }, { maxSize: 0 }, { maxEntrySize: '1' }]) {
    assert.throws(() => new App({ cache }), { code: 'UNODE_INVALID_OPTION' })
  }
})

'use strict'
// What the engine counts, on every entry.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { App, Router, fixed } = require('unode-rs')
const { accelerate } = require('../../lib/express/accelerate')
const { Installation } = require('../../lib/express/installation')
const { serveApp } = require('../support/app')
const { localhost } = require('../support/certificates')
const { ask, connect, gate, head, sleep, until } = require('../support/client')
const { scrape, scrapeAtRest, scrapeUntil } = require('../support/monitor')
const { askSecurely } = require('../support/secure')
const { dial } = require('../support/websocket')

const monitor = { port: 0 }

async function serveWatched(t, setUp, options) {
  const served = await serveApp(t, setUp, { monitor, ...options })
  return { ...served, monitorPort: served.app.monitorAddress().port }
}

async function listening(t, server) {
  await once(server, 'listening')
  t.after(() => new Promise((resolve) => server.close(resolve)))
  return { port: server.address().port, monitorPort: server.monitorAddress().port }
}

test("an App's requests are counted by method, pattern and status, over all loops", async (t) => {
  const setUp = (app) => {
    app
      .group(
        '/users',
        new Router().get('/:id', (req) => req.params),
      )
      .get('/health', fixed('ok'))
    app.post('/slow', () => sleep(30, 'done'))
  }
  const { ask, connect, monitorPort } = await serveWatched(t, setUp, { ioThreads: 3 })
  for (const id of [1, 2, 3]) await ask(`GET /users/${id}?${id}`)
  for (const line of ['GET /health', 'POST /slow', 'GET /a', 'GET /b"', 'PUT /health']) await ask(line)
  for (const method of ['FOO', 'BAR']) await (await connect()).send(head(`${method} /${method}`)).received('\r\n\r\n')
  const { requests, sum } = await scrapeAtRest(monitorPort)
  assert.deepEqual(requests, [
    'GET  404 x2',
    'GET /health 200 x1',
    'GET /users/:id 200 x3',
    'POST /slow 200 x1',
    'PUT  405 x1',
    '_OTHER  404 x2',
  ])
  const slow = { http_route: '/slow' }
  assert.equal(sum('http_server_request_duration_seconds_bucket', { ...slow, le: '0.025' }), 0)
  assert.equal(sum('http_server_request_duration_seconds_bucket', { ...slow, le: '+Inf' }), 1)
  assert.ok(sum('http_server_request_duration_seconds_sum', slow) > 0.025)
  assert.equal(sum('unode_queue_duration_seconds_count'), 9)
})

test("a cache hit is counted under its App's route", async (t) => {
  const setUp = (app) => app.get('/:id', (_req, res) => res.header('cache-control', 'public, max-age=600').send('kept'))
  const { app, ask, monitorPort } = await serveWatched(t, setUp, { cache: true })
  for (let count = 0; count < 3; count++) await ask('GET /7')
  assert.deepEqual([(await scrapeAtRest(monitorPort)).requests, app.stats().cache.hits], [['GET /:id 200 x3'], 2])
})

test('bytes are those on the wire, and gauges rise and fall', async (t) => {
  const reached = gate()
  const setUp = (app) => {
    app.post('/big', async (req) => (await req.text()).repeat(10)).websocket('/rooms/:name', {})
    app.get('/never', (_req, res) => reached.open() ?? res)
  }
  const { url, connect, monitorPort } = await serveWatched(t, setUp)
  const request = head('POST /big', { 'Content-Length': 50_000, Connection: 'close' }) + 'x'.repeat(50_000)
  const reply = await (await connect()).send(request).ended()
  const { sum } = await scrapeAtRest(monitorPort)
  assert.deepEqual([sum('unode_received_bytes_total'), sum('unode_sent_bytes_total')], [request.length, reply.length])

  const [client, waiting] = [await dial(t, `${url}/rooms/7`), (await connect()).send(head('GET /never'))]
  await reached
  const gauges = ({ sum }) =>
    ['unode_connections', 'unode_websockets', 'http_server_active_requests'].map((name) => sum(name)).join()
  await scrapeUntil(monitorPort, (metrics) => gauges(metrics) === '2,1,1')
  client.terminate()
  waiting.socket.destroy()
  const { requests } = await scrapeUntil(monitorPort, (metrics) => gauges(metrics) === '0,0,0')
  assert.deepEqual(requests, ['GET /never  x1', 'GET /rooms/:name 101 x1', 'POST /big 200 x1'])
})

const REFUSALS = {
  handler_timeout: [{ handlerTimeout: 20 }, head('POST /')],
  malformed_head: [{}, 'GET / HTTP/1.1\r\nno colon\r\n\r\n'],
  head_too_large: [{ maxHeaderSize: 200 }, head('GET /', { Long: 'x'.repeat(20_000) })],
  headers_timeout: [{ headersTimeout: 500 }, 'GET / HT'],
  malformed_body: [{}, `${head('POST /', { 'Transfer-Encoding': 'chunked' })}zz\r\n`],
  stalled_body: [{ stallTimeout: 20 }, head('POST /', { 'Content-Length': 5 })],
  max_connections: [{ maxConnections: 1 }, '', ''],
}

for (const [cause, [options, ...requests]] of Object.entries(REFUSALS)) {
  test(`a refusal is counted once, as ${cause}`, async (t) => {
    const setUp = (app) => app.post('/', (req) => req.text().then(gate))
    const { connect, monitorPort } = await serveWatched(t, setUp, options)
    for (const request of requests) (await connect()).send(request)
    const { sum } = await scrapeUntil(monitorPort, ({ sum }) => sum('unode_refusals_total') > 0)
    assert.deepEqual([sum('unode_refusals_total', { cause }), sum('unode_refusals_total')], [1, 1])
  })
}

test('a handshake that fails or is overdue counts as tls_handshake, but not one that its client leaves', async (t) => {
  const refusals = async (monitorPort, count) => {
    const isAtRest = ({ sum }) => sum('unode_refusals_total') >= count && sum('unode_connections') === 0
    const { sum } = await scrapeUntil(monitorPort, isAtRest)
    return [sum('unode_refusals_total', { cause: 'tls_handshake' }), sum('unode_refusals_total')]
  }
  const { app, port, connect, monitorPort } = await serveWatched(t, () => {}, { tls: localhost })
  const leaving = await connect()
  leaving.socket.end()
  await leaving.ended()
  assert.equal((await askSecurely(port, 'GET /')).status, 404)
  assert.deepEqual(await refusals(monitorPort, 0), [0, 0])
  await (await connect()).send(head('GET /')).ended()
  assert.deepEqual(await refusals(monitorPort, 1), [1, 1])
  await app.close()

  const impatient = await serveWatched(t, () => {}, { tls: { ...localhost, handshakeTimeout: 20 } })
  await (await impatient.connect()).ended()
  assert.deepEqual(await refusals(impatient.monitorPort, 1), [1, 1])
})

for (const name of ['express', 'express5']) {
  test(`${name} names a route by its pattern, with those of its mounts`, async (t) => {
    const [stock, express] = [require(name), accelerate(new Installation(require.resolve(name)))]
    const end = (_req, res) => res.end()
    const posts = express.Router().get('/posts/:post', end)
    const library = stock.Router().use('/orgs/:org', stock.Router().get('/members', end))
    const app = express({ engine: { monitor } })
      .use('/myUsers/:user/', posts)
      .use(/^\/v\d+/, posts)
      .use('/shop', express().use('/lib', library))
      .get('/plain', end)
    const { port, monitorPort } = await listening(t, app.listen(0, '127.0.0.1'))
    const paths = ['/myUsers/1/posts/2', '/MYUSERS/3/posts/4', '/v1/posts/5', '/v22/posts/6', '/plain', '/myUsers/5/x']
    for (const path of [...paths, '/shop/lib/orgs/a/members', '/shop/lib/orgs/b/members'])
      await ask(port, `GET ${path}`)
    assert.deepEqual((await scrapeAtRest(monitorPort)).requests, [
      'GET  404 x1',
      String.raw`GET /^\/v\d+//posts/:post 200 x2`,
      'GET /myUsers/:user/posts/:post 200 x2',
      'GET /plain 200 x1',
      'GET /shop/lib/orgs/:org/members 200 x2',
    ])
  })

  test(`${name} makes no series for each depth of a router that is mounted on itself`, async (t) => {
    const express = accelerate(new Installation(require.resolve(name)))
    const tree = express.Router().get('/', (_req, res) => res.end())
    const app = express({ engine: { monitor } }).use(tree.use('/:folder', tree))
    const { port, monitorPort } = await listening(t, app.listen(0, '127.0.0.1'))
    for (const path of ['/a', '/a/b', '/a/b/c']) await ask(port, `GET ${path}`)
    assert.deepEqual((await scrapeAtRest(monitorPort)).requests, ['GET /:folder/ 200 x3'])
  })
}

test('servers of any entry share a monitor, which ends with the last of them', async (t) => {
  const plain = require('unode-rs/http').createServer({ engine: { monitor } }, (_req, res) => res.writeHead(201).end())
  assert.equal(plain.monitorAddress(), null)
  await once(plain.listen(0, '127.0.0.1'), 'listening')
  const { port, host, url } = plain.monitorAddress()
  assert.deepEqual([host, url], ['127.0.0.1', `http://127.0.0.1:${port}`])
  const quiet = { signals: false, handleUncaught: false, globals: false, listen: false, bind: '127.0.0.1' }
  const web = require('unode-rs/fetch').serve({ fetch: () => new Response(), monitor: { port }, ...quiet })
  t.after(() => web.close())
  await ask((await web.listen(() => {})).port, 'GET /a')
  await ask(plain.address().port, 'GET /b')
  await new Promise((resolve) => plain.close(resolve))

  const { requests, all } = await scrapeAtRest(port)
  assert.deepEqual(requests, ['GET  200 x1', 'GET  201 x1'])
  assert.equal(all('unode_thread_unresponsive_seconds').length, 1)
  assert.equal((await ask(port, 'GET /ready')).status, 200)
  await web.close()
  assert.equal(web.monitorAddress(), null)
  await assert.rejects(ask(port, 'GET /live'), { code: 'ECONNREFUSED' })
})

test('a busy port fails listen, and leaves neither listener behind', async (t) => {
  const { port: busy } = await serveApp(t, () => {})
  const endpoint = { port: 0, host: '127.0.0.1' }
  const failure = { code: 'EADDRINUSE', port: busy, message: /monitor/ }
  await assert.rejects(new App({ monitor: { port: busy } }).listen(endpoint), failure)

  const first = new App({ monitor })
  await first.listen(endpoint)
  const { port } = first.monitorAddress()
  await first.close()
  await assert.rejects(new App({ monitor: { port } }).listen({ ...endpoint, port: busy }), { code: 'EADDRINUSE' })
  await assert.rejects(ask(port, 'GET /live'), { code: 'ECONNREFUSED' })
  for (const wrong of [true, 9464, {}, { port: 1, path: '/' }]) {
    assert.throws(() => new App({ monitor: wrong }), { code: 'UNODE_INVALID_OPTION', message: /monitor/ })
  }
})

test('the monitor serves three paths, and idle clients do not keep a probe out', async (t) => {
  const { app, monitorPort } = await serveWatched(t, () => {})
  const idle = []
  while (idle.length < 70) idle.push(await connect(t, monitorPort))
  await until(() => idle[0].closed)
  const statuses = []
  for (const line of ['GET /live?x', 'HEAD /metrics', 'GET /', 'POST /ready'])
    statuses.push((await ask(monitorPort, line)).status)
  assert.deepEqual(statuses, [200, 200, 404, 405])
  await app.request('/')
  assert.deepEqual((await scrape(monitorPort)).requests, [])
})

test('collected text is fresh and labelled, and a bad collector costs only its own', async (t) => {
  const { app, logged, monitorPort } = await serveWatched(t, () => {})
  let calls = 0
  const good = async () => String.raw`# HELP jobs_total In C:\jobs
# TYPE jobs_total counter
jobs_total{queue="a\"}, b",thread="mail",} ${++calls} 1700000000
# TYPE wait histogram
wait_bucket{le="+Inf"} 2 # {trace="1"} 0.5
wait_count 2
bare -Inf
# EOF`
  const wrong = ['half_good 1\nnot a sample', 'a{b="1",b="2"} 1', 'a{b=1} 1', 'unode_connections 7', undefined]
  for (const text of wrong) app.collectMetrics(() => text)
  app.collectMetrics(() => Promise.reject(new Error('no database')))
  app.collectMetrics(good).collectMetrics(() => 'bare 5')
  await scrapeUntil(monitorPort, ({ sum }) => sum('jobs_total') > 0)
  const { text } = await scrapeUntil(monitorPort, ({ sum }) => sum('jobs_total') === calls)
  assert.equal(
    text.slice(text.indexOf('bare')),
    String.raw`bare{thread="0"} -Inf
# HELP jobs_total In C:\\jobs
# TYPE jobs_total counter
jobs_total{queue="a\"}, b",exported_thread="mail",thread="0"} ${calls}
# TYPE wait histogram
wait_bucket{le="+Inf",thread="0"} 2
wait_count{thread="0"} 2
`,
  )
  assert.doesNotMatch(text, /half_good|^a\{/m)
  assert.deepEqual(
    logged.map(({ code }) => code),
    Array(6).fill('UNODE_COLLECTOR_FAILED'),
  )
  assert.throws(() => app.collectMetrics('a 1'), { code: 'UNODE_INVALID_ARGUMENT' })
})

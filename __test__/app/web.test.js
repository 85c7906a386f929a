'use strict'
// `req.toRequest()`, and a standard Response as the reply.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { gzipSync } = require('node:zlib')
const { Hono } = require('hono')
const { cors } = require('unode-rs')
const { z } = require('zod')
const { serveApp } = require('../support/app')
const { gate, head, until } = require('../support/client')

test('a Hono app mounts in one line, beside the headers that middleware sets', async (t) => {
  const hono = new Hono().post('/hono/:name', async (c) => {
    c.header('set-cookie', 'b=2', { append: true })
    c.header('set-cookie', 'c=3', { append: true })
    c.header('vary', 'Accept')
    return c.json([c.req.url, c.req.header('x-key'), await c.req.json()], 201)
  })
  let logged
  const { ask, port } = await serveApp(t, (app) =>
    app
      .use(cors({ origin: true }), (_req, res, next) => {
        res.setCookie('a', '1').header('content-type', 'text/html')
        res.onFinish(() => (logged = res.statusCode))
        next()
      })
      .all('/hono/*', (req) => hono.fetch(req.toRequest())),
  )
  const sent = { 'x-key': 'k', 'content-encoding': 'gzip' }
  const { status, headers, json, bytes } = await ask('POST /hono/a?b=c', { headers: sent, body: gzipSync('[1]') })
  assert.deepEqual([status, json()], [201, [`http://127.0.0.1:${port}/hono/a?b=c`, 'k', [1]]])
  assert.deepEqual(
    headers['set-cookie'].map((line) => line.slice(0, 3)),
    ['a=1', 'b=2', 'c=3'],
  )
  assert.deepEqual([headers['content-type'], headers.vary], ['application/json', 'Origin, Accept'])
  assert.deepEqual([headers['content-length'], await until(() => logged)], [String(bytes.length), 201])
})

test("the Request's URL follows trustProxy, and a host that makes none is 400", async (t) => {
  const headers = { host: 'inner', 'x-forwarded-host': 'shop.example', 'x-forwarded-proto': 'https' }
  for (const [trustProxy, url] of [
    [true, 'https://shop.example//a'],
    [false, 'http://inner//a'],
  ]) {
    const { ask } = await serveApp(t, (app) => app.all('/*', (req) => req.toRequest().url), { trustProxy })
    assert.equal((await ask('GET //a', { headers })).text, url)
    assert.equal((await ask('GET /', { headers: { host: 'a/b' } })).status, 400)
    assert.equal((await ask('TRACE /')).status, 400)
  }
})

test('a body that is read whole is shared and held to bodyLimit; a stream is not capped', async (t) => {
  const looks = (req, _res, next) => next(void req.toRequest())
  const routes = (app) =>
    app
      .post('/twice', { body: z.any() }, looks, async (req) => [req.valid.body, await req.toRequest().json()])
      .post('/whole', (req) => req.toRequest().text())
      .post('/echo', looks, (req) => new Response(req.toRequest().body))
  const { ask, logged } = await serveApp(t, routes, { bodyLimit: 1000 })
  const body = 'x'.repeat(2_000_000)
  assert.deepEqual((await ask('POST /twice', { body: '7' })).json(), [7, 7])
  assert.equal((await ask('POST /whole', { body: body.slice(0, 1001) })).status, 413)
  assert.ok((await ask('POST /echo', { body })).text === body)
  assert.deepEqual(logged, [])
})

test('a stream is sent as it comes; a departure cancels it and aborts the Request', async (t) => {
  const [cancelled, aborted] = [gate(), gate()]
  const { connect, logged } = await serveApp(t, (app) =>
    app.get('/', (req) => {
      req.toRequest().signal.addEventListener('abort', aborted.open)
      return new Response(
        new ReadableStream({ start: (out) => out.enqueue(Buffer.from('first')), cancel: cancelled.open }),
      )
    }),
  )
  const wire = (await connect()).send(head('GET /'))
  await wire.received('first')
  wire.socket.destroy()
  await Promise.all([cancelled, aborted])
  assert.deepEqual(logged, [])
})

test('a stream that fails breaks the reply off, and a Response that cannot be sent is a 500', async (t) => {
  const used = new Response('read')
  await used.text()
  const { ask, logged } = await serveApp(t, (app) =>
    app
      .get('/fails', () => new Response(new ReadableStream({ pull: (out) => out.error(new Error('disk')) })))
      .get('/used', () => used)
      .get('/error', () => Response.error()),
  )
  await assert.rejects(ask('GET /fails'))
  for (const path of ['/used', '/error']) assert.equal((await ask(`GET ${path}`)).status, 500)
  assert.deepEqual(
    logged.map(({ code, message }) => code ?? message),
    ['disk', 'UNODE_INVALID_ARGUMENT', 'UNODE_INVALID_STATUS'],
  )
})

test('what fetch() gave is sent on with headers that match its bytes', async (t) => {
  const upstream = await serveApp(t, (app) =>
    app.get('/', (_req, res) => res.header('content-encoding', 'gzip').send(gzipSync('plain words'))),
  )
  const { ask } = await serveApp(t, (app) =>
    app
      .get('/direct', () => fetch(upstream.url))
      .get('/wrapped', () => fetch(upstream.url).then((reply) => new Response(reply.body, reply))),
  )
  for (const path of ['/direct', '/wrapped']) {
    const { text, headers } = await ask(`GET ${path}`)
    assert.deepEqual([text, headers['content-encoding']], ['plain words', undefined], path)
  }
})

test('redirects, HEAD, onError, notFound and Blobs', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .get('/away', () => Response.redirect('http://localhost/there', 303))
      .get('/blob', () => new Blob(['a,b'], { type: 'text/csv' }))
      .get('/fails', () => new Error('no'))
      .onError((error) => new Response(error.message, { status: 418 }))
      .notFound(() => new Response('gone', { status: 410, statusText: 'Long Gone' })),
  )
  const [away, blob, fails, gone] = await Promise.all(
    ['GET /away', 'GET /blob', 'GET /fails', 'HEAD /x'].map((line) => ask(line)),
  )
  assert.deepEqual([away.status, away.headers.location], [303, 'http://localhost/there'])
  assert.deepEqual([blob.text, blob.headers['content-type']], ['a,b', 'text/csv'])
  assert.deepEqual([fails.status, fails.text, gone.status, gone.reason], [418, 'no', 410, 'Long Gone'])
})

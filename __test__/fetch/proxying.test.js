'use strict'
// Passing a Request to `fetch()`, and returning what that gave.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const { test } = require('node:test')
const zlib = require('node:zlib')
const { gate, head } = require('../support/client')
const { serveFetch } = require('../support/fetch')

const originals = { Request, Response, fetch }
const PAGE = 'a page '.repeat(500)
const ENCODERS = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync, other: Buffer.from }
if (zlib.zstdCompressSync) ENCODERS.zstd = zlib.zstdCompressSync

/** Resolves to the host and port of a Node server. */
async function upstream(t, handler) {
  const server = http.createServer(handler).listen(0, '127.0.0.1')
  t.after(() => server.close().closeAllConnections())
  await once(server, 'listening')
  return `127.0.0.1:${server.address().port}`
}

async function describeRequest(req, res) {
  res.end(JSON.stringify([req.method, req.url, req.headers['x-note'], String(Buffer.concat(await req.toArray()))]))
}

function sendEncoded(req, res) {
  const coding = req.url.slice(1)
  const body = ENCODERS[coding](PAGE)
  const headers = { 'content-encoding': coding, 'content-length': body.length, 'set-cookie': ['a=1', 'b=2'] }
  res.writeHead(200, { ...headers, connection: 'keep-alive, x-hop', 'x-hop': '1' }).end(body)
}

async function assertMatchesBytes(ask, host) {
  for (const coding of Object.keys(ENCODERS)) {
    const { headers, bytes } = await ask(`GET /${coding}`, { headers: { host } })
    const isEncoded = headers['content-encoding'] !== undefined
    assert.deepEqual(bytes, isEncoded ? ENCODERS[coding](PAGE) : Buffer.from(PAGE), coding)
    assert.equal(Number(headers['content-length'] ?? bytes.length), bytes.length)
    if (coding === 'other') assert.equal(headers['content-encoding'], 'other')
    assert.deepEqual([headers['set-cookie'], headers['x-hop']], [['a=1', 'b=2'], undefined])
  }
}

// First, while no server has replaced them.
test('globals: false leaves the globals alone, and a proxy still works', async (t) => {
  const { ask } = await serveFetch(t, (request) => fetch(request), { globals: false })
  const headers = { host: await upstream(t, describeRequest), 'x-note': 'n' }
  assert.deepEqual((await ask('PUT /a?b', { headers, body: 'hi' })).json(), ['PUT', '/a?b', 'n', 'hi'])
  await assertMatchesBytes(ask, await upstream(t, sendEncoded))
  assert.deepEqual({ Request, Response, fetch }, originals)
  assert.equal(new Response().constructor, originals.Response)
})

test('with globals false, a fetched body in a new Response has headers that match its bytes', async (t) => {
  const wrap = (fetched) => new Response(fetched.body, fetched)
  const { ask } = await serveFetch(t, (request) => fetch(request.url).then(wrap), { globals: false })
  const host = await upstream(t, sendEncoded)
  for (const coding of Object.keys(ENCODERS).filter((name) => name !== 'other')) {
    const { headers, text } = await ask(`GET /${coding}`, { headers: { host } })
    // Node 22 can encode zstd, but its fetch() leaves it as it is.
    if (coding === 'zstd' && headers['content-encoding']) assert.equal(text, String(ENCODERS.zstd(PAGE)))
    else assert.deepEqual([headers['content-encoding'], text], [undefined, PAGE], coding)
  }
})

const PASSINGS = [
  (request) => fetch(request),
  (request) => fetch(request.url, request),
  (request) => fetch(new Request(request)),
  (request) => fetch(new Request(request.url, request)),
  (request) => fetch(request.clone(), { redirect: 'manual' }),
]

for (const pass of PASSINGS) {
  test(`${pass} sends the request on, and ends when the client leaves`, async (t) => {
    const { ask, connect, logged } = await serveFetch(t, pass)
    const headers = { host: await upstream(t, describeRequest), 'x-note': 'n' }
    assert.deepEqual((await ask('GET /a?b', { headers })).json(), ['GET', '/a?b', 'n', ''])
    for (const framing of [{}, { 'transfer-encoding': 'chunked', expect: '100-continue' }]) {
      const reply = await ask('POST /', { headers: { ...headers, ...framing }, body: PAGE })
      assert.deepEqual(reply.json(), ['POST', '/', 'n', PAGE])
    }
    const arrived = gate()
    const wire = (await connect()).send(head('GET /', { Host: await upstream(t, (_req, res) => arrived.open(res)) }))
    const closed = once(await arrived, 'close')
    wire.socket.destroy()
    await closed
    assert.deepEqual(logged, [])
  })
}

const RETURNS = [
  (fetched) => fetched,
  (fetched) => fetched.clone(),
  (fetched) => new Response(fetched.body, fetched),
  (fetched) => new Response(fetched.body, { headers: fetched.headers }),
  (fetched) => new Response(fetched.body, fetched).clone(),
]

for (const wrap of RETURNS) {
  test(`${wrap} has headers that match its bytes`, async (t) => {
    const { ask } = await serveFetch(t, (request) => fetch(request.url).then(wrap))
    await assertMatchesBytes(ask, await upstream(t, sendEncoded))
  })
}

test('a Response that the handler has encoded itself is left as it is', async (t) => {
  for (const [coding, encode] of [...Object.entries(ENCODERS), ['deflate', zlib.deflateRawSync]]) {
    const body = encode(PAGE)
    const init = { headers: { 'content-encoding': coding } }
    for (const Class of [Response, originals.Response]) {
      const reply = await (await serveFetch(t, () => new Class(new Blob([body]).stream(), init))).ask('GET /')
      assert.deepEqual([reply.headers['content-encoding'], reply.bytes], [coding, body])
    }
  }
})

test('a fetch that was saved before serve() takes a clone of the Request', async (t) => {
  const { ask } = await serveFetch(t, (request) => originals.fetch(request.clone()))
  const headers = { host: await upstream(t, describeRequest) }
  assert.deepEqual((await ask('PUT /', { headers, body: 'hi' })).json(), ['PUT', '/', null, 'hi'])
})

const hasPrivateState = Object.getOwnPropertySymbols(new originals.Request('http://a.test')).length === 0

test('and the Request itself, where Node keeps its state under symbols', { skip: hasPrivateState }, async (t) => {
  const { ask } = await serveFetch(t, (request) => originals.fetch(request))
  const headers = { host: await upstream(t, describeRequest) }
  assert.deepEqual((await ask('PUT /', { headers, body: 'hi' })).json(), ['PUT', '/', null, 'hi'])
})

'use strict'
// No client gets a reply that was made for another.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const { test } = require('node:test')
const express = require('unode-rs/express')
const { createServer } = require('unode-rs/http')
const { SHARED, isHit, serveCached } = require('../support/cache')
const { serveApp } = require('../support/app')
const { ca, issue, localhost } = require('../support/certificates')
const { ask, connect, head, sleep } = require('../support/client')
const { seeded } = require('../support/random')
const { askSecurely } = require('../support/secure')

/** Only Linux has more than one loopback address. */
const PEERS = process.platform === 'linux' ? ['127.0.0.1', '127.0.0.2'] : ['127.0.0.1']
const TRUSTED = ['127.0.0.1', '10.0.0.1']

/** For each header, the values that a request may have. */
const CHOICES = {
  host: ['a.example', 'b.example', 'A.example', 'a.example:81'],
  'x-forwarded-host': [undefined, 'a.example', 'c.example', 'c.example, a.example', ['d.example', 'a.example']],
  'x-forwarded-proto': [undefined, 'https', 'http', 'https, http'],
  'x-forwarded-for': [undefined, '203.0.113.1', '203.0.113.2, 10.0.0.1'],
  authorization: [undefined, 'Bearer ada', 'Bearer bob', ''],
  cookie: [undefined, 'user=ada', 'user=bob', ''],
  'accept-language': [undefined, 'en', 'de', ['en', 'de']],
  origin: [undefined, 'https://a.example', 'https://b.example'],
}
const QUERIES = ['', '?', '?a=1', '?a=1&b=2', '?b=2&a=1', '?a=%31']

/** By path: the headers of a reply, the request headers that it shows beside its URL, and whether it may be stored. */
const PAGES = {
  '/open': () => [SHARED, [], true],
  '/%6fpen': () => [SHARED, [], true],
  '/public': () => [{ 'cache-control': 'public, max-age=600' }, [], true],
  '/language': () => [{ ...SHARED, vary: 'Accept-Language' }, ['accept-language'], true],
  '/user': () => [{ ...SHARED, vary: ['cookie', 'accept-language'] }, ['cookie', 'accept-language'], true],
  '/renewed': () => [{ 'cache-control': 's-maxage=0, stale-while-revalidate=600', vary: 'Cookie' }, ['cookie'], true],
  '/guest': ({ cookie }) =>
    cookie
      ? [{ 'cache-control': 'private, s-maxage=600' }, ['cookie'], false]
      : [{ ...SHARED, vary: 'cookie' }, [], true],
  '/shifting': ({ cookie }) => {
    const names = cookie ? ['cookie', 'accept-language'] : ['cookie']
    return [{ ...SHARED, vary: names.join() }, names, true]
  },
  '/login': () => [{ ...SHARED, 'set-cookie': 'user=new' }, ['cookie'], false],
  '/anything': () => [{ ...SHARED, vary: '*' }, ['cookie'], false],
  '/browser': () => [{ 'cache-control': 'max-age=600' }, ['cookie'], false],
  '/silent': () => [{}, ['cookie'], false],
}

/** All that the application sees and may act on, with the number of the request for which it made the reply. */
function render({ protocol, host, url, headers }) {
  const [fields, shown, isShared] = PAGES[url.split('?')[0]](headers)
  const seen = [protocol, host, url, headers.authorization, headers.origin, ...shown.map((name) => headers[name])]
  return { fields, body: JSON.stringify({ seen, isShared, madeFor: headers['x-number'] }) }
}

const FRONTS = {
  async app(t, cache) {
    const page = async (req, res) => {
      const url = req.path + (req.getQuery() ? `?${req.getQuery()}` : '')
      const { fields, body } = render({ protocol: req.protocol, host: req.toRequest().url, url, headers: req.headers })
      for (const [name, value] of Object.entries(fields)) res.header(name, value)
      await sleep(0)
      return body
    }
    const { app, port } = await serveApp(t, (app) => app.get('/*', page), { cache, trustProxy: TRUSTED, ioThreads: 2 })
    return { server: app, port }
  },

  /** The engine knows nothing of whom it trusts. */
  async express(t, cache) {
    const app = express({ engine: { cache } }).set('trust proxy', TRUSTED)
    app.use((req, res) => {
      const { fields, body } = render({
        protocol: req.protocol,
        host: req.hostname,
        url: req.url,
        headers: req.headers,
      })
      res.set(fields).write(body.slice(0, 9))
      setImmediate(() => res.end(body.slice(9)))
    })
    const server = app.listen(0, '127.0.0.1')
    await once(server, 'listening')
    t.after(() => server.close().closeAllConnections())
    return { server, port: server.address().port }
  },
}

for (const [name, start] of Object.entries(FRONTS)) {
  test(`${name}: whatever the requests, each gets what a server without a cache gives it`, async (t) => {
    const [cached, model] = [await start(t, true), await start(t, false)]
    const agent = new http.Agent({ keepAlive: true })
    t.after(() => agent.destroy())
    const { below, pick } = seeded(20)
    const choices = { ...CHOICES, path: Object.keys(PAGES), query: QUERIES, peer: PEERS }
    const usual = Object.fromEntries(Object.entries(choices).map(([part, values]) => [part, values[0]]))
    const vary = (request, part) => ({ ...request, [part]: pick(choices[part]) })
    let number = 0

    async function check({ path, query, peer, ...given }) {
      const present = Object.entries(given).filter(([, value]) => value !== undefined)
      const headers = { ...Object.fromEntries(present), 'x-number': String(++number) }
      const send = ({ port }) => ask(port, `GET ${path}${query}`, { headers, localAddress: peer, agent })
      const [got, expected] = await Promise.all([send(cached), send(model)])
      const context = JSON.stringify({ path, query, peer, headers })
      assert.deepEqual(got.json().seen, expected.json().seen, context)
      assert.deepEqual(got.headers['set-cookie'], expected.headers['set-cookie'], context)
      if (!expected.json().isShared) assert.equal(got.json().madeFor, headers['x-number'], context)
    }

    // A wrong key shows between requests that differ in one thing, so each round is a family of those.
    const parts = Object.keys(choices)
    for (let round = 0; round < 60; round++) {
      const centre = parts.reduce(
        (request, part) => (part === 'path' || below(2) ? vary(request, part) : request),
        usual,
      )
      const family = [centre, ...parts.map((part) => vary(centre, part))]
      await Promise.all(family.map(check))
      await Promise.all(family.map(check))
    }
    assert.ok(cached.server.stats().cache.hits > number / 4)
  })
}

test('nothing is stored without consent, or with anything that speaks against it', async (t) => {
  const refused = [
    { headers: {} },
    { headers: { 'cache-control': 'max-age=600' } },
    { headers: { 'cache-control': 'public', expires: new Date(Date.now() + 1e7).toUTCString() } },
    { headers: { 'last-modified': new Date(0).toUTCString(), etag: '"a"' } },
    { headers: { 'cache-control': 'public, max-age=0' } },
    ...['Private', 'private="x-user"', 'no-store', 'no-cache'].map((directive) => ({
      headers: { 'cache-control': ['s-maxage=600', directive] },
    })),
    { headers: { ...SHARED, 'set-cookie': 'a=1' } },
    { headers: { ...SHARED, vary: 'accept, *' } },
    { headers: { ...SHARED, 'content-type': 'text/event-stream' } },
    { headers: { ...SHARED, 'content-length': '999' } },
    ...[206, 400, 401, 403, 429, 500, 503].map((status) => ({ status })),
  ]
  const { app, get } = await serveCached(t, ({ path }) => refused[path.slice(1)])
  for (const [index, reply] of refused.entries()) {
    assert.notEqual((await get(`/${index}`)).text, (await get(`/${index}`)).text, JSON.stringify(reply))
  }
  assert.deepEqual(app.stats().cache, { hits: 0, misses: 2 * refused.length, entries: 0, size: 0 })
})

test('a request that is no plain GET neither fills the cache nor is answered from it', async (t) => {
  const { ask, get, connect, runs } = await serveCached(t)
  const unusual = [
    () => ask('GET /', { headers: { 'content-length': 1 }, body: 'x' }),
    () => ask('GET /', { headers: { upgrade: 'other', connection: 'upgrade' } }),
    () => ask('GET http://other.example/'),
    () => ask('OPTIONS /'),
  ]
  for (const send of [...unusual, () => ask('HEAD /'), () => get('/', { 'cache-control': 'no-store' })]) await send()
  await (await connect()).send('GET / HTTP/1.0\r\n\r\n').ended()
  assert.equal((await get('/')).text, '8')
  for (const send of unusual) await send()
  assert.equal(runs.length, 12)
  assert.equal((await get('/', { 'cache-control': 'no-cache', pragma: 'no-cache' })).text, '8')
})

test('a target that node:http shows as it was sent does not fill the entry of its parsed form', async (t) => {
  const server = createServer({ engine: { cache: true } }, (req, res) => res.writeHead(200, SHARED).end(req.url))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  const { port } = server.address()
  const wire = await connect(t, port)
  await wire.send(head('GET /a#fragment')).received('/a#fragment')
  assert.equal((await ask(port, 'GET /a', { headers: { host: 'localhost' } })).text, '/a')
})

test('the clients of one proxy share its replies', async (t) => {
  const { get } = await serveCached(t, undefined, { trustProxy: 1 })
  const from = (client) => get('/', { 'x-forwarded-for': client, 'x-forwarded-proto': 'https', cookie: `id=${client}` })
  assert.deepEqual([isHit(await from('203.0.113.1')), isHit(await from('203.0.113.2'))], [false, true])
})

test('a reply to a client certificate is kept for that certificate', async (t) => {
  const tls = { ...localhost, ca, requestCert: true, rejectUnauthorized: false }
  const { port } = await serveCached(t, undefined, { tls })
  const [ada, bob] = [issue('ada'), issue('bob')].map(({ key, cert }) => ({ key, cert }))
  const texts = []
  for (const client of [ada, bob, {}, ada, bob, {}]) texts.push((await askSecurely(port, 'GET /', client)).text)
  assert.deepEqual(texts, ['1', '2', '3', '1', '2', '3'])
})

test('a coding that the application chose goes only to those who asked alike', async (t) => {
  const coded = ({ headers }) => ({
    headers: { ...SHARED, ...(headers['accept-encoding'] && { 'content-encoding': 'x' }) },
  })
  const { get } = await serveCached(t, coded)
  await get('/', { 'accept-encoding': 'x' })
  assert.equal((await get('/')).headers['content-encoding'], undefined)
})

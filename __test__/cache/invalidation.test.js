'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { SHARED, isHit, serveCached } = require('../support/cache')
const { gate, head, until } = require('../support/client')

const ENTRIES = {
  a: ['/a'],
  query: ['/a?b=1'],
  host: ['/a', { host: 'other.example' }],
  variant: ['/a', { 'x-kind': 'other', authorization: 'Bearer a' }],
  longer: ['/ab'],
  below: ['/a/b'],
  escaped: ['/caf%C3%A9'],
}

function reply({ method, path, headers }) {
  if (method !== 'GET') return { status: Number(headers['x-status'] ?? 200) }
  return {
    headers: { ...SHARED, vary: 'x-kind', 'cache-tag': path.startsWith('/a') ? `letters, ${path}` : 'words, café' },
  }
}

test('a purge or a change removes just what it names', async (t) => {
  const { app, ask, get } = await serveCached(t, reply)
  const missing = async () => {
    const replies = await Promise.all(Object.values(ENTRIES).map((request) => get(...request)))
    return Object.keys(ENTRIES).filter((_name, index) => !isHit(replies[index]))
  }
  await missing()
  for (const [act, expected] of [
    [() => app.purge({ path: '/a' }), ['a', 'query', 'host', 'variant']],
    [() => app.purge({ path: '/a?b=1' }), ['query']],
    [() => app.purge({ path: '/café' }), ['escaped']],
    [() => app.purge({ path: '/' }), []],
    [() => app.purge({ tag: '/a/b' }), ['below']],
    [() => app.purge({ tag: 'letters' }), ['a', 'query', 'host', 'variant', 'longer', 'below']],
    [() => app.purge({ tag: 'letter' }), []],
    [() => app.purge({ tag: 'café' }), ['escaped']],
    [() => app.purge(), Object.keys(ENTRIES)],
    [() => ask('POST /a', { body: 'x'.repeat(100_000) }), ['a', 'variant']],
    [() => ask('DELETE /a?b=1', { headers: { 'x-status': 303 } }), ['query']],
    [() => ask('PURGE /ab'), ['longer']],
    [() => ask('PUT /a', { headers: { 'x-status': 403 } }), []],
    [() => ask('OPTIONS /a'), []],
  ]) {
    await act()
    assert.deepEqual(await missing(), expected, String(act))
    assert.equal(app.stats().cache.entries, Object.keys(ENTRIES).length)
  }
})

test('a reply that is in flight during a purge that covers it is not stored', async (t) => {
  let pause
  async function* pieces() {
    yield 'a'
    await pause
  }
  const headers = { ...SHARED, 'cache-tag': 'tag' }
  const slowly = { whole: () => pause.then(() => ({ headers })), streamed: () => ({ headers, body: pieces() }) }
  const { app, ask, get, runs } = await serveCached(t, ({ method, query }) => (method === 'GET' ? slowly[query]() : {}))
  for (const kind of Object.keys(slowly)) {
    for (const [act, entries] of [
      [() => app.purge(), 0],
      [() => app.purge({ path: '/' }), 0],
      [() => app.purge({ tag: 'tag' }), 0],
      [() => ask(`PUT /?${kind}`), 0],
      [() => {}, 1],
    ]) {
      pause = gate()
      const [count, sent] = [runs.length, get(`/?${kind}`)]
      await until(() => runs.length > count)
      await act()
      pause.open()
      await sent
      assert.equal(app.stats().cache.entries, entries, `${kind} ${act}`)
    }
    app.purge()
  }
})

test('a change whose client leaves clears its URL too', async (t) => {
  const end = gate()
  t.after(() => end.open({}))
  const { app, get, connect, runs } = await serveCached(t, ({ method }) => (method === 'GET' ? {} : end))
  await get('/', { host: 'localhost' })
  const wire = (await connect()).send(head('DELETE /'))
  await until(() => runs.length === 2)
  wire.socket.destroy()
  await until(() => app.stats().cache.entries === 0)
})

test('purge() refuses what it does not understand', () => {
  const app = new App({ cache: true })
  const wrong = [
    null,
    '/a',
    {},
    { tag: undefined },
    { path: 'a' },
    { path: '/a', tag: 'b' },
    { tag: 'a,b' },
    { url: '/a' },
  ]
  for (const what of wrong) assert.throws(() => app.purge(what), { code: 'UNODE_INVALID_ARGUMENT' })
})

test('a change that outlasts handlerTimeout still clears its URL', async (t) => {
  const never = gate()
  const slow = (request) => (request.method === 'GET' ? {} : never)
  const { ask, get } = await serveCached(t, slow, { handlerTimeout: 1000 })
  await get('/a')
  assert.ok(isHit(await get('/a')))
  assert.equal((await ask('POST /a')).status, 503)
  assert.ok(!isHit(await get('/a')))
})

test('a stream is not stored if its client leaves, or it ends short of its length', async (t) => {
  const ended = gate()
  const { app, connect } = await serveApp(
    t,
    (app) => {
      app.get('/left', (_req, res) => {
        res.header('cache-control', SHARED['cache-control']).onAborted(() => ended.open(res.end('rest')))
        res.write('part')
      })
      app.get('/short', (_req, res) => {
        res.header('cache-control', SHARED['cache-control']).header('content-length', '9').write('part')
        res.end()
      })
    },
    { cache: true },
  )
  const wire = (await connect()).send(head('GET /left'))
  await wire.received('part')
  wire.socket.destroy()
  await ended
  await (await connect()).send(head('GET /short')).ended()
  await until(() => app.stats().inFlight === 0)
  assert.equal(app.stats().cache.entries, 0)
})

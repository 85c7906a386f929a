'use strict'
// Requests that come while the reply to another is being made.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { SHARED, serveCached } = require('../support/cache')
const { gate, head, sleep, until } = require('../support/client')

const SIZE = 20
const PRIVATE = { 'cache-control': 'private' }
const BRIEF = { 'cache-control': 's-maxage=1, stale-if-error=600' }

/** Sends a crowd, and gives a function for its replies once the engine has them all. */
async function crowd({ app, get }, headersOf = () => ({})) {
  const before = app.stats().inFlight
  const replies = Promise.all(Array.from({ length: SIZE }, (_, index) => get('/', headersOf(index))))
  await until(() => app.stats().inFlight >= before + SIZE)
  return async () => (await replies).map(({ text }) => text)
}

test('a crowd on several loops runs the handler once', async (t) => {
  const reply = gate()
  const served = await serveCached(t, () => reply, { ioThreads: 3 })
  const texts = await crowd(served)
  reply.open({})
  assert.deepEqual(await texts(), Array(SIZE).fill('1'))
  const { hits, misses, entries } = served.app.stats().cache
  assert.deepEqual([hits, misses, entries], [SIZE - 1, 1, 1])
})

test('it runs once for each variant', async (t) => {
  const first = gate()
  const reply = ({ headers }) => first.then(() => ({ headers: { ...SHARED, vary: 'x-kind' }, body: headers['x-kind'] }))
  const served = await serveCached(t, reply)
  const texts = await crowd(served, (index) => ({ 'x-kind': index % 4 }))
  first.open()
  assert.deepEqual(
    await texts(),
    Array.from({ length: SIZE }, (_, index) => String(index % 4)),
  )
  assert.equal(served.runs.length, 4)
})

test('after a reply that is not shared, all are released together and the next crowd does not queue', async (t) => {
  const gates = [gate(), gate(), gate()]
  const reply = (_request, run) => gates[run === 1 ? 0 : run <= SIZE ? 1 : 2].then(() => ({ headers: PRIVATE }))
  const served = await serveCached(t, reply)
  const texts = await crowd(served)
  gates[0].open()
  await until(() => served.runs.length === SIZE)
  gates[1].open()
  assert.equal(new Set(await texts()).size, SIZE)

  // A queued request would reach the handler only after two seconds.
  const began = Date.now()
  const later = await crowd(served)
  await until(() => served.runs.length === 2 * SIZE)
  assert.ok(Date.now() - began < 1900)
  gates[2].open()
  assert.equal(new Set(await later()).size, SIZE)
})

test('a key that is shared again is queued for again', async (t) => {
  const third = gate()
  const served = await serveCached(t, (_request, run) => [{ headers: PRIVATE }, {}][run - 1] ?? third)
  await served.get('/')
  await served.get('/')
  served.app.purge()
  const texts = await crowd(served)
  third.open({})
  assert.deepEqual(await texts(), Array(SIZE).fill('3'))
})

test('neither a slow reply nor an endless stream holds the others for good', async (t) => {
  const end = gate()
  t.after(() => end.open({}))
  async function* endless() {
    yield 'begun'
    await end
  }
  const first = { '/slow': () => end, '/stream': () => ({ body: endless() }) }
  const reply = ({ path, headers }) => (headers['x-first'] ? first[path]() : { body: 'own' })
  const { get, connect, runs } = await serveCached(t, reply)
  for (const path of Object.keys(first)) (await connect()).send(head(`GET ${path}`, { 'x-first': 1 }))
  await until(() => runs.length === 2)
  const replies = await Promise.all(Object.keys(first).map((path) => get(path, { host: 'localhost' })))
  assert.deepEqual(
    replies.map(({ text }) => text),
    ['own', 'own'],
  )
})

test('if the first client leaves, another takes its place', async (t) => {
  const end = gate()
  t.after(() => end.open({}))
  const served = await serveCached(t, (_request, run) => (run === 1 ? end : {}))
  const wire = (await served.connect()).send(head('GET /'))
  await until(() => served.runs.length === 1)
  const texts = await crowd(served, () => ({ host: 'localhost' }))
  wire.socket.destroy()
  assert.deepEqual(await texts(), Array(SIZE).fill('2'))
  await until(() => served.app.stats().handles === 0)
})

test('one failure gives the whole crowd the stale reply', async (t) => {
  const failure = gate()
  const served = await serveCached(t, (_request, run) => (run === 1 ? { headers: BRIEF } : failure))
  await served.get('/')
  await sleep(1100)
  const texts = await crowd(served)
  failure.open({ status: 500 })
  assert.deepEqual(await texts(), Array(SIZE).fill('1'))
  assert.equal(served.runs.length, 2)
})

test('a conditional request renews an expired reply for all, and still gets its 304', async (t) => {
  const reply = (_request, run) => ({ headers: { ...(run === 1 ? BRIEF : SHARED), etag: '"a"' } })
  const { get, runs } = await serveCached(t, reply)
  await get('/')
  await sleep(1100)
  assert.equal((await get('/', { 'if-none-match': '"a"' })).status, 304)
  assert.deepEqual([runs[1].headers['if-none-match'], (await get('/')).text], [undefined, '2'])
  await get('/cold', { 'if-none-match': '"b"' })
  assert.equal(runs[2].headers['if-none-match'], '"b"')
})

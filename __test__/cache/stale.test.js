'use strict'
// Replies past their lifetime. The contract has the plain cases, for every entry point.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { createServer } = require('unode-rs/http')
const { SHARED, serveCached, stale } = require('../support/cache')
const { ask, connect, gate, head, until } = require('../support/client')

const RENEWED = stale('stale-while-revalidate=600')
const inTurn =
  (...replies) =>
  (_request, run) =>
    replies[run - 1] ?? replies.at(-1)

test('a stale reply is not served without leave, past it, or against must-revalidate', async (t) => {
  for (const [directives, first] of [
    ['stale-if-error=5', 500],
    ['stale-while-revalidate=5', 500],
    ['stale-if-error=600, stale-while-revalidate=600, must-revalidate', 500],
    ['stale-if-error=600', 404],
  ]) {
    const { get } = await serveCached(
      t,
      inTurn({ headers: stale(directives) }, { status: first, headers: {} }, { status: 500 }),
    )
    await get('/')
    assert.deepEqual([(await get('/')).status, (await get('/')).status], [first, 500], directives)
  }
})

test("one client's 429 leaves the stale reply for the others", async (t) => {
  const replies = [{ headers: stale('stale-if-error=600') }, { status: 429, headers: {} }, { status: 500 }]
  const { get } = await serveCached(t, inTurn(...replies))
  await get('/')
  assert.deepEqual([(await get('/')).status, (await get('/')).text], [429, '1'])
})

test('a purge takes a stale reply from a request that is already on its way', async (t) => {
  const failure = gate()
  const { app, get, runs } = await serveCached(t, inTurn({ headers: stale('stale-if-error=600') }, failure))
  await get('/')
  const reply = get('/')
  await until(() => runs.length === 2)
  app.purge({ path: '/' })
  failure.open({ status: 500 })
  assert.equal((await reply).status, 500)
})

test('a failed renewal leaves the stale reply, and one that may not be shared removes it', async (t) => {
  const replies = inTurn({ headers: RENEWED }, { status: 500 }, { headers: { ...SHARED, 'set-cookie': 'a=1' } })
  const { app, get, runs } = await serveCached(t, replies)
  await get('/')
  for (const count of [2, 3]) {
    const { text, headers } = await get('/')
    assert.deepEqual([text, headers['set-cookie']], ['1', undefined])
    await until(() => runs.length === count && app.stats().handles === 0)
  }
  assert.equal((await get('/')).text, '4')
})

test("a renewal has a socket of its own, so it cannot disturb its client's connection", async (t) => {
  const sockets = []
  const server = createServer({ engine: { cache: true } }, (req, res) => {
    const run = sockets.push(req.socket)
    if (run === 1) return res.writeHead(200, RENEWED).end('old')
    res.writeEarlyHints({ link: '</a>; rel=preload' })
    if (run === 2) return req.socket.destroy()
    res.writeHead(200, SHARED).write(`new for ${req.socket.remoteAddress}`)
    setImmediate(() => res.end())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  const { port } = server.address()
  const wire = await connect(t, port)
  for (const count of [1, 2, 3]) {
    wire.send(head('GET /'))
    await until(() => sockets.length === count && server.stats().handles === 0 && wire.text.split('old').length > count)
  }
  assert.deepEqual([wire.text.match(/HTTP\/1.1 \d+/g), wire.closed], [Array(3).fill('HTTP/1.1 200'), false])
  assert.equal((await ask(port, 'GET /', { headers: { host: 'localhost' } })).text, 'new for 127.0.0.1')
  await until(() => sockets[2].destroyed && server.stats().connections === 1)
})

test('a renewal whose body never ends is given up past maxEntrySize', async (t) => {
  async function* endless() {
    for (;;) yield 'x'.repeat(10_000)
  }
  const { app, get } = await serveCached(t, inTurn({ headers: RENEWED }, { body: endless() }))
  await get('/')
  await get('/')
  await until(() => app.stats().aborted === 1 && app.stats().handles === 0)
})

'use strict'
// What must hold although requests and replies cross between threads in batches.

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head, sleep, until } = require('../support/client')
const { seeded } = require('../support/random')

const block = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds)

/** Sends each text on a connection of its own while this thread is blocked, so that they cross together. */
async function sendAsBatch(connect, texts) {
  const wires = await Promise.all(texts.map(connect))
  for (const [index, wire] of wires.entries()) wire.send(texts[index])
  block(50)
  return wires
}

test('generated requests arrive as they were sent', async (t) => {
  const { connect } = await serveApp(t, (app) =>
    app.all('/:a/x/*', async (req) => {
      const { host, connection, 'content-length': length, ...headers } = req.headers
      const seen = { method: req.method, params: req.params, query: req.getQuery(), headers }
      return Buffer.from(JSON.stringify({ ...seen, body: (await req.bytes()).toString('latin1') }), 'latin1')
    }),
  )
  const random = seeded(21)
  const generate = () => {
    const field = (_, index) => [
      `h${random.text('a-_1', random.below(5))}${index}`,
      random.text('a:,"\xe9\xff', random.below(300)),
    ]
    return {
      method: random.pick(['POST', 'PUT', 'DELETE', 'REPORT']),
      params: { a: random.text('ab.-', 1 + random.below(9)), '*': random.text('ab/', random.below(9)) },
      query: random.text('a=&?/', random.below(20)),
      headers: Object.fromEntries(Array.from({ length: random.below(20) }, field)),
      body: random
        .text(random.pick(['ab\n', 'a\0\xff']), 1 + random.below(9))
        .repeat(random.pick([0, 1, 500, 3000, 20_000])),
    }
  }
  for (let round = 0; round < 4; round++) {
    const requests = Array.from({ length: 50 }, generate)
    const texts = requests.map(({ method, params, query, headers, body }) => {
      const fields = { ...headers, Connection: 'close', 'Content-Length': body.length }
      return head(`${method} /${params.a}/x/${params['*']}?${query}`, fields) + body
    })
    for (const [index, wire] of (await sendAsBatch(connect, texts)).entries()) {
      assert.deepEqual(JSON.parse((await wire.ended()).split('\r\n\r\n')[1]), requests[index])
    }
  }
})

test('the requests of a batch share no async context, and no failure', async (t) => {
  const storage = new AsyncLocalStorage()
  const { connect } = await serveApp(t, (app) =>
    app.get('/:n', (req) => {
      const before = storage.getStore()
      storage.enterWith(req.params.n)
      if (req.params.n === '3') throw new Error('only this one')
      const answer = () => `<${before} ${storage.getStore()}>`
      return req.params.n % 2 ? answer() : sleep(1).then(answer)
    }),
  )
  const wires = await sendAsBatch(
    connect,
    Array.from({ length: 12 }, (_, n) => head(`GET /${n}`)),
  )
  for (const [n, wire] of wires.entries()) await wire.received(n === 3 ? ' 500 ' : `<undefined ${n}>`)
})

test('a finished reply does not wait for a later, slow handler', async (t) => {
  const { app, connect } = await serveApp(t, (app) => {
    let calls = 0
    app.get('/', () => {
      if (++calls === 1) return 'first'
      for (let waits = 0; waits < 2000 && app.stats().inFlight > 1; waits++) block(5)
      return `in flight: ${app.stats().inFlight}`
    })
  })
  const wires = await sendAsBatch(connect, [head('GET /'), head('GET /')])
  await until(() => wires.some((wire) => wire.text.includes('in flight')))
  assert.ok(wires.some((wire) => wire.text.endsWith('in flight: 1')))
  await until(() => app.stats().handles === 0)
})

test('pipelined requests are answered in order', async (t) => {
  const { connect } = await serveApp(t, (app) => app.get('/:n', ({ params }) => sleep(5 - params.n, `<${params.n}>`)))
  const wire = (await connect()).send([0, 1, 2, 3].map((n) => head(`GET /${n}`)).join(''))
  assert.deepEqual((await wire.received('<3>')).match(/<\d>/g), ['<0>', '<1>', '<2>', '<3>'])
})

test('a pipelined reply does not wait for the next one', async (t) => {
  const { connect } = await serveApp(t, (app) => app.get('/now', () => '<now>').get('/never', () => {}))
  const wire = (await connect()).send(head('GET /now') + head('GET /now') + head('GET /never'))
  assert.equal((await wire.received(/<now>.*<now>/s)).match(/HTTP\/1.1 200/g).length, 2)
})

test('a header is found whatever the length of its name, and no other of that length is', async (t) => {
  const names = Array.from({ length: 70 }, (_, index) => 'a'.repeat(index + 1))
  const { ask } = await serveApp(t, (app) => app.get('/', (req) => names.filter((name) => req.getHeader(name))))
  for (const name of names) {
    const headers = { [name.toUpperCase()]: 'yes', ['b'.repeat(name.length + 1)]: 'no' }
    assert.deepEqual((await ask('GET /', { headers })).json(), [name])
  }
})

test('after a half-close, a reply made in the first turn is delivered and a later one is aborted', async (t) => {
  let signal
  const { connect } = await serveApp(t, (app) =>
    app
      .post('/now', async (req) => (await req.text()).repeat(1_000_000))
      .get('/later', (req) => {
        signal = req.signal
      }),
  )
  const [now, later] = [await connect(), await connect()]
  now.socket.end(`${head('POST /now', { 'Content-Length': 2 })}ab`)
  later.socket.end(head('GET /later'))
  assert.ok((await now.ended()).endsWith(`\r\n\r\n${'ab'.repeat(1_000_000)}`))
  assert.deepEqual([await later.ended(), signal.aborted], ['', true])
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head, sleep, until } = require('../support/client')
const { seeded } = require('../support/random')

const measure = (app) => app.all('/*', async (req) => `<${(await req.bytes()).length}>`)
const headers = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`h${index}`, '']))

test('a request that is malformed or could be read two ways is refused', async (t) => {
  const { ask, connect } = await serveApp(t, measure)
  for (const [status, text] of [
    [400, 'nonsense\r\n\r\n'],
    [400, 'GET / HTTP/1.1\r\n\r\n'],
    [400, head('GET /', { host: 'second' })],
    [400, head('GET /', { 'Bad Name': '1' })],
    [400, head('GET /', { a: 'b\0' })],
    [400, head('POST /', { 'Content-Length': '-1' })],
    [400, head('POST /', { 'Content-Length': 1, 'content-length': 2 })],
    [400, head('POST /', { 'Transfer-Encoding': 'gzip' })],
    [431, head('GET /', { big: 'x'.repeat(16 * 1024) })],
    [431, head('GET /', headers(1000))],
  ]) {
    assert.match(await (await connect()).send(text).ended(), new RegExp(`^HTTP/1.1 ${status} `), text.slice(0, 60))
  }
  assert.equal((await ask('GET /', { headers: { ...headers(990), big: 'x'.repeat(7000) } })).text, '<0>')
})

test('HTTP/1.0 is served, with keep-alive only if it asks', async (t) => {
  const { connect } = await serveApp(t, measure)
  const wire = await connect()
  await wire.send('GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n').received('<0>')
  assert.match(await wire.send('POST / HTTP/1.0\r\nContent-Length: 1\r\n\r\nx').ended(), /keep-alive.*<1>$/s)
})

test('a request may arrive a byte at a time', async (t) => {
  const wire = await (await serveApp(t, measure)).connect()
  for (const byte of `${head('POST /', { 'Transfer-Encoding': 'chunked' })}2;x=y\r\nab\r\n0\r\nT: v\r\n\r\n`) {
    await new Promise((resolve) => wire.socket.write(byte, () => setImmediate(resolve)))
  }
  await wire.received('<2>')
})

test('damaged requests stop nothing and leak nothing', async (t) => {
  const { app, ask, connect, logged } = await serveApp(t, measure)
  const random = seeded(13)
  const samples = [
    `${head('POST /a?b', { 'Content-Length': 4 })}body${head('GET /')}`,
    `${head('PUT /%41', { 'Transfer-Encoding': 'chunked', Expect: '100-continue' })}4\r\nbody\r\n0\r\n\r\n`,
  ]
  const damage = async () => {
    const bytes = Buffer.from(random.pick(samples))
    for (let count = random.below(3); count > 0; count--) bytes[random.below(bytes.length)] = random.below(256)
    const [sent, resets] = [bytes.subarray(0, bytes.length - random.below(40)), random.below(2) === 0]
    const wire = await connect()
    if (resets) wire.socket.write(sent, () => wire.socket.resetAndDestroy())
    else wire.socket.end(sent)
    await wire.ended()
  }
  for (let round = 0; round < 6; round++) await Promise.all(Array.from({ length: 50 }, damage))
  assert.equal((await ask('GET /')).text, '<0>')
  await until(() => app.stats().connections === 0 && app.stats().handles === 0)
  assert.deepEqual(logged, [])
})

test('a client that sends on without reading fills the socket, and still gets every small reply whole', async (t) => {
  const pad = 'x'.repeat(12_000)
  const { app, connect } = await serveApp(t, (app) => app.get('/:n', (req) => `<${req.params.n}${pad}>`))
  const wire = await connect()
  wire.socket.pause()
  let sent = 0
  const isAnswered = () => app.stats().responses['2xx'] === sent && app.stats().inFlight === 0
  // One request at a time, until one is not answered soon.
  while (isAnswered() && sent < 5000) {
    wire.send(head(`GET /${sent++}`))
    for (let waits = 0; waits < 100 && !isAnswered(); waits++) await (waits < 50 ? new Promise(setImmediate) : sleep(4))
  }
  wire.send(head(`GET /${sent++}`, { Connection: 'close' })).socket.resume()
  const bodies = (await wire.ended()).match(/<\d+x*>/g)
  assert.deepEqual([bodies.length, bodies.every((body, n) => body === `<${n}${pad}>`)], [sent, true])
})

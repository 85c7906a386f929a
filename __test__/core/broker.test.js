'use strict'
// What a broker does without Redis. `interop/redis` has the rest.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const net = require('node:net')
const { test } = require('node:test')
const { App, rateLimit } = require('unode-rs')
const { redisBroker } = require('unode-rs/redis')
const { Kind, packMessage, packRecord, readMessage } = require('../../lib/core/broker/messages')
const { serveApp } = require('../support/app')
const { until } = require('../support/client')
const { dial } = require('../support/websocket')

const [sender, reader] = [Buffer.alloc(16, 0xaa), Buffer.alloc(16, 0xbb)]

test('version 1 of a message keeps its bytes, and its sender does not read it', () => {
  const message = packMessage(sender, [packRecord(Kind.PUBLICATION, 2, 'é', Buffer.of(0, 255))])
  assert.equal(message.toString('hex'), `01${'aa'.repeat(16)}01020000000200000002c3a900ff`)
  assert.deepEqual(readMessage(message, reader), [
    { kind: 1, flags: 2, name: Buffer.from('é'), data: Buffer.of(0, 255) },
  ])
  assert.deepEqual(readMessage(message, sender), [])
})

test('a message that is cut short, or of another version, gives no record', () => {
  const message = packMessage(sender, [packRecord(1, 0, 'topic', 'data')])
  for (let length = 0; length < message.length; length++) {
    if (length !== 17) assert.throws(() => readMessage(message.subarray(0, length), reader), /cut short|version/)
  }
  assert.throws(() => readMessage(Buffer.concat([Buffer.of(2), message.subarray(1)]), reader), /version/)
})

test('wrong options throw, and show no password', () => {
  const url = 'redis://:secret@127.0.0.1:1'
  for (const wrong of [undefined, url, {}, { url: 'http://:secret@a' }, { url: `${url}/x` }, { url, prefixes: 'a' }]) {
    assert.throws(
      () => redisBroker(wrong),
      ({ code, message }) => code === 'UNODE_INVALID_OPTION' && !message.includes('secret'),
    )
  }
  assert.throws(() => new App({ broker: {} }), { code: 'UNODE_INVALID_OPTION' })
})

test('a server whose Redis is away from the start serves alone, and logs that once', async (t) => {
  let attempts = 0
  const closer = net.createServer((socket) => socket.destroy(void attempts++)).listen(0, '127.0.0.1')
  t.after(() => closer.close())
  await once(closer, 'listening')
  const broker = redisBroker({ url: `redis://:secret@127.0.0.1:${closer.address().port}` })
  const setUp = (app) => {
    app.get('/', rateLimit({ limit: 1, window: 600_000 }), () => 'ok')
    app.websocket('/', { open: (ws) => ws.subscribe('news') })
  }
  const { app, url, ask, logged } = await serveApp(t, setUp, { broker })
  assert.deepEqual([(await ask('GET /')).status, (await ask('GET /')).status], [200, 429])
  const client = await dial(t, url)
  assert.deepEqual([app.publish('news', 'local'), app.publish('sport', 'lost')], [true, false])
  assert.deepEqual(await client.received(1), ['local'])
  await until(() => attempts > 4)
  assert.deepEqual(
    logged.map(({ code }) => code),
    ['UNODE_BROKER_FAILED'],
  )
  assert.doesNotMatch(logged[0].message, /secret/)
})

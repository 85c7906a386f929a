'use strict'

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const { once } = require('node:events')
const { test } = require('node:test')
const { packAddress } = require('../../lib/core/websocket/address')
const { serveApp } = require('../support/app')
const { connect, head, sleep, until } = require('../support/client')
const { seeded } = require('../support/random')
const { HANDSHAKE, dial, dialRaw, echo, frame, serveSocket, text } = require('../support/websocket')

test('text and binary messages of every length class come back whole and in order', async (t) => {
  const client = await (await serveSocket(t, { ...echo, maxPayloadLength: 1 << 20, maxBackpressure: 0 })).dial()
  const random = seeded(5)
  const edges = [0, 1, 125, 126, 511, 512, 4096, 4097, 65535, 65536, 300_000]
  const lengths = [...edges, ...Array.from({ length: 200 }, () => random.below(9000))]
  const sent = lengths.flatMap((length) => [Buffer.alloc(length, random.text('abc', 7)), 'é€😀x'.repeat(length / 10)])
  for (const message of sent) client.send(message)
  assert.deepEqual(await client.received(sent.length), sent)
})

test('a message is an ArrayBuffer of its own that stays readable after an await', async (t) => {
  const kept = []
  const message = async (ws, data) => {
    kept.push(data)
    await sleep(20)
    ws.send(data)
  }
  const client = await (await serveSocket(t, { message })).dial()
  const sent = ['a', 'bb', 'c'.repeat(5000), 'd'.repeat(8192)]
  for (const each of sent) client.send(each)
  assert.deepEqual(await client.received(4), sent)
  assert.ok(kept.every((data) => data instanceof ArrayBuffer))
  assert.deepEqual(kept.map(text), sent)
})

test('send takes any view of bytes, copies it, and refuses other values', async (t) => {
  const { dial, sockets } = await serveSocket(t, {})
  const client = await dial()
  const [ws] = sockets
  const bytes = Uint8Array.from([1, 2, 3, 4, 5, 6])
  for (const data of [bytes.buffer, new DataView(bytes.buffer, 1, 2), new Uint16Array(bytes.buffer, 2, 1)]) {
    assert.equal(ws.send(data, true), 1)
  }
  bytes.fill(0)
  for (const bad of [undefined, null, 7, {}]) assert.throws(() => ws.send(bad), { code: 'UNODE_INVALID_ARGUMENT' })
  assert.deepEqual(
    (await client.received(3)).map((data) => [...data]),
    [
      [1, 2, 3, 4, 5, 6],
      [2, 3],
      [3, 4],
    ],
  )
})

test('fragments are joined, also round a ping and inside a character', async (t) => {
  const wire = await dialRaw(t, (await serveSocket(t, echo)).port)
  wire.send(Buffer.concat([frame(0x01, [0x61, 0xc3]), frame(0x89, 'hi'), frame(0x80, [0xa9])]))
  assert.equal(await wire.received('\xa9'), '\x8a\x02hi\x81\x03a\xc3\xa9')
})

test('frames that arrive with the handshake, or a byte at a time, are read', async (t) => {
  const wire = await connect(t, (await serveSocket(t, echo)).port)
  wire.send(head('GET /', HANDSHAKE) + frame(0x81, 'early').toString('latin1'))
  for (const byte of frame(0x81, 'slow')) await sleep(2, wire.send(Buffer.of(byte)))
  assert.ok((await wire.received('slow')).endsWith('\r\n\r\n\x81\x05early\x81\x04slow'))
})

test('pings are answered, and both pings and pongs reach their handlers', async (t) => {
  const heard = []
  const ping = (_ws, data) => heard.push(`ping ${text(data)}`)
  const pong = (_ws, data) => heard.push(`pong ${text(data)}`)
  const { dial, sockets } = await serveSocket(t, { ping, pong, maxPayloadLength: 2 })
  const client = await dial()
  client.ping('longer than a message')
  assert.equal(text((await once(client, 'pong'))[0]), 'longer than a message')
  assert.equal(sockets[0].ping('mine'), 1)
  await until(() => heard.length === 2)
  assert.deepEqual(heard, ['ping longer than a message', 'pong mine'])
  assert.throws(() => sockets[0].ping('é'.repeat(63)), { code: 'UNODE_INVALID_ARGUMENT' })
})

test('a socket knows its peer, and cork gives it back', async (t) => {
  const { dial, sockets } = await serveSocket(t, {})
  const client = await dial()
  const [ws] = sockets
  assert.equal(text(ws.getRemoteAddressAsText()), '127.0.0.1')
  assert.deepEqual([...new Uint8Array(ws.getRemoteAddress())], [127, 0, 0, 1])
  assert.equal(
    ws.cork(() => ws.send('corked')),
    ws,
  )
  assert.deepEqual(await client.received(1), ['corked'])
  const hex = (address) => Buffer.from(packAddress(address)).toString('hex')
  assert.deepEqual(['::1', '2001:db8::ff00:42', ''].map(hex), [
    '00000000000000000000000000000001',
    '20010db80000000000000000ff000042',
    '',
  ])
})

test('handlers run in the async context of their own upgrade, with the behaviour as this', async (t) => {
  const store = new AsyncLocalStorage()
  class Room {
    greeting = 'hello'
    message(ws) {
      ws.send(`${this.greeting} ${store.getStore()}`)
    }
  }
  const named = (req, _res, next) => store.run(req.params.name, next)
  const { url } = await serveApp(t, (app) => app.websocket('/:name', named, new Room()))
  const clients = [await dial(t, `${url}/a`), await dial(t, `${url}/b`)]
  for (const client of clients) client.send('')
  assert.deepEqual(await Promise.all(clients.map((client) => client.received(1))), [['hello a'], ['hello b']])
})

test('a handler that throws or rejects is logged, and costs only its own socket', async (t) => {
  const message = (ws, data) => {
    if (text(data) === 'throw') throw new Error('thrown')
    return text(data) === 'reject' ? Promise.reject(new Error('rejected')) : ws.send(data)
  }
  const { dial, logged } = await serveSocket(t, { message })
  const bystander = await dial()
  for (const how of ['throw', 'reject']) {
    const client = await dial()
    client.send(how)
    assert.deepEqual(await client.closed, [1011, ''])
  }
  bystander.send('fine')
  assert.deepEqual(await bystander.received(1), ['fine'])
  assert.deepEqual(
    logged.map((error) => error.message),
    ['thrown', 'rejected'],
  )
})

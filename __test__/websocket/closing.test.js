'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { sleep } = require('../support/client')
const { dialRaw, echo, frame, serveSocket } = require('../support/websocket')

/** The code of the close frame that a raw connection ends with. */
const closeCodeOf = async (wire) => Buffer.from(await wire.ended(), 'latin1').readUInt16BE(2)

test('a client that closes is answered in kind, after the replies to its last messages', async (t) => {
  const { dial, closed } = await serveSocket(t, echo)
  const client = await dial()
  client.send('last words')
  client.close(4000, 'done')
  assert.deepEqual(await client.closed, [4000, 'done'])
  assert.deepEqual(client.inbox, ['last words'])
  ;(await dial()).close()
  await closed(2)
  ;(await dial()).terminate()
  assert.deepEqual(await closed(3), [
    [4000, 'done'],
    [1005, ''],
    [1006, ''],
  ])
})

test('end calls close at once, and delivers what was sent before its close frame', async (t) => {
  const { dial, sockets, closes } = await serveSocket(t, { maxBackpressure: 0 })
  const client = await dial()
  const [ws] = sockets
  ws.send(Buffer.alloc(8 << 20), true)
  ws.end(4001, '€'.repeat(50))
  assert.deepEqual(closes, [[4001, '€'.repeat(41)]])
  assert.deepEqual(await client.closed, closes[0])
  assert.equal(client.inbox[0].length, 8 << 20)
  assert.equal(closes.length, 1)
})

test('a socket can send and end inside open', async (t) => {
  const client = await (await serveSocket(t, { open: (ws) => ws.send('full') && ws.end() })).dial()
  assert.deepEqual([await client.closed, client.inbox], [[1005, ''], ['full']])
})

test('close drops the connection without a close frame, and the socket then does nothing', async (t) => {
  const { dial, sockets, closes } = await serveSocket(t, {})
  const client = await dial()
  const [ws] = sockets
  for (const code of [999, 1004, 1015, 2999, 5000, '1000']) {
    assert.throws(() => ws.end(code), { code: 'UNODE_INVALID_CLOSE_CODE' })
  }
  ws.send('queued')
  ws.close()
  ws.close()
  ws.end(1000)
  assert.deepEqual(closes, [[1006, '']])
  assert.deepEqual([ws.send('x'), ws.ping(), ws.subscribe('a'), ws.getBufferedAmount()], [2, 2, false, 0])
  assert.deepEqual([await client.closed, client.inbox], [[1006, ''], ['queued']])
})

test('a message of maxPayloadLength passes, and one more byte closes with 1009, whole or in fragments', async (t) => {
  for (const limit of [10, 1000, undefined]) {
    const { dial, closed } = await serveSocket(t, { ...echo, maxPayloadLength: limit })
    const most = 'x'.repeat(limit ?? 16384)
    const [whole, split] = [await dial(), await dial()]
    whole.send(most)
    whole.send(`${most}x`)
    for (const last of ['', 'x']) {
      split.send(most, { fin: false })
      split.send(last)
    }
    for (const client of [whole, split]) assert.deepEqual([(await client.closed)[0], client.inbox], [1009, [most]])
    assert.deepEqual((await closed(2))[1], [1009, 'Message too big'])
  }
})

for (const [what, code, bytes] of [
  ['text that is not UTF-8', 1007, frame(0x81, [0xed, 0xa0, 0x80])],
  ['a close reason that is not UTF-8', 1007, frame(0x88, [3, 232, 0xff])],
  ['a frame without a mask', 1002, Buffer.from([0x81, 1, 0x61])],
  ['an unknown opcode', 1002, frame(0x83)],
  ['a compressed frame without an agreement', 1002, frame(0xc1, 'a')],
  ['a continuation of nothing', 1002, frame(0x80, 'a')],
  ['a fragmented ping', 1002, frame(0x09)],
  ['a pong of 126 bytes', 1002, frame(0x8a, 'x'.repeat(126))],
  ['a close code that is reserved', 1002, frame(0x88, [3, 237])],
  ['a close code above the registered ones', 1002, frame(0x88, [3, 247])],
  ['a close of 126 bytes', 1002, frame(0x88, [3, 232, ...Array(124).fill(97)])],
  ['a pong that announces 60 kB', 1002, Buffer.from([0x8a, 0xfe, 0xf0, 0, 0, 0, 0, 0])],
  ['a ping with RSV1', 1002, frame(0xc9)],
  ['a length of 2^63', 1009, Buffer.from([0x82, 0xff, 0x80, ...Array(11).fill(0)])],
]) {
  test(`${what} closes with ${code}`, async (t) => {
    const { port, closed } = await serveSocket(t, echo)
    assert.equal(await closeCodeOf((await dialRaw(t, port)).send(bytes)), code)
    assert.equal((await closed())[0][0], code)
  })
}

test('1014 is a close code in both directions', async (t) => {
  const { dial, sockets, closes } = await serveSocket(t, {})
  const [first, second] = [await dial(), await dial()]
  first.close(1014, 'from the client')
  assert.deepEqual(await first.closed, [1014, 'from the client'])
  sockets[1].end(1014, 'from the server')
  assert.deepEqual(closes, [await first.closed, await second.closed])
})

test('a silent client is pinged, and dropped unless it answers', async (t) => {
  const { port, dial, closes } = await serveSocket(t, { ...echo, idleTimeout: 2 })
  const [alive, silent] = [await dial(), await dialRaw(t, port)]
  assert.equal(await silent.ended(), '\x89\x00')
  await once(alive, 'ping')
  alive.send('still here')
  assert.deepEqual(await alive.received(1), ['still here'])
  assert.deepEqual(closes, [[1006, 'WebSocket timed out from inactivity']])
})

test('without automatic pings, silence alone ends a socket', async (t) => {
  const { port } = await serveSocket(t, { idleTimeout: 0.1, sendPingsAutomatically: false })
  assert.equal(await (await dialRaw(t, port)).ended(), '')
})

test('the timeouts of HTTP do not apply to a socket', async (t) => {
  const client = await (await serveSocket(t, { ...echo, idleTimeout: 0 }, { keepAliveTimeout: 20 })).dial()
  await sleep(150)
  client.send('later')
  assert.deepEqual(await client.received(1), ['later'])
})

test('maxLifetime ends a socket with 1000', async (t) => {
  const client = await (await serveSocket(t, { maxLifetime: 0.002 })).dial()
  assert.deepEqual(await client.closed, [1000, 'please reconnect'])
})

for (const timeout of [60_000, 0]) {
  test(`closing the server with a timeout of ${timeout} closes every socket with 1001`, async (t) => {
    const { app, dial, closes } = await serveSocket(t, {}, { ioThreads: 2 })
    const clients = [await dial(), await dial()]
    await app.close({ timeout })
    const codes = [...closes, ...(await Promise.all(clients.map((client) => client.closed)))].map(([code]) => code)
    assert.deepEqual(codes, [1001, 1001, 1001, 1001])
  })
}

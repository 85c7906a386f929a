'use strict'

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { test } = require('node:test')
const zlib = require('node:zlib')
const unode = require('unode-rs')
const { seeded } = require('../support/random')
const { dialRaw, echo, frame, serveSocket } = require('../support/websocket')

const { DEDICATED_COMPRESSOR, DEDICATED_DECOMPRESSOR, SHARED_COMPRESSOR } = unode
const DEDICATED = DEDICATED_COMPRESSOR | DEDICATED_DECOMPRESSOR
const SMALLEST = unode.DEDICATED_COMPRESSOR_3KB | unode.DEDICATED_DECOMPRESSOR_512B
const OFFER = { 'Sec-WebSocket-Extensions': 'permessage-deflate' }
const always = { perMessageDeflate: { threshold: 0 } }
const deflatingEcho = { message: (ws, message, isBinary) => ws.send(message, isBinary, true) }

for (const [name, compression] of Object.entries({ SHARED_COMPRESSOR, DEDICATED, SMALLEST })) {
  test(`${name}: messages are compressed in both directions`, async (t) => {
    const behavior = { ...deflatingEcho, compression, maxPayloadLength: 1 << 20, maxBackpressure: 0 }
    const client = await (await serveSocket(t, behavior)).dial(always)
    const random = seeded(3)
    const sent = [
      '',
      'a',
      '',
      '',
      ...Array.from({ length: 20 }, () => random.text('ab€', 40).repeat(random.below(900))),
    ]
    for (const message of sent) client.send(message)
    assert.deepEqual(await client.received(sent.length), sent)
    const { bytesRead, bytesWritten } = client.wire
    assert.ok(Math.max(bytesRead, bytesWritten) < sent.join('').length / 5)
  })
}

for (const compression of [SHARED_COMPRESSOR, DEDICATED]) {
  test(`a publication reaches subscribers with different agreements and histories (${compression})`, async (t) => {
    const { app, dial, sockets } = await serveSocket(t, { compression, open: (ws) => ws.subscribe('news') })
    const offers = [true, true, { serverNoContextTakeover: true }, { serverMaxWindowBits: 9 }, false]
    const clients = []
    for (const perMessageDeflate of offers) clients.push(await dial({ perMessageDeflate }))
    const news = seeded(1).text('abcdefgh', 700).repeat(20)
    const greetings = sockets.map((_, index) => news.slice(index * 50))
    for (const [index, ws] of sockets.entries()) ws.send(greetings[index], false, true)
    for (const compress of [true, false, true]) app.publish('news', news, false, compress)
    for (const [index, client] of clients.entries()) {
      assert.deepEqual(await client.received(4), [greetings[index], news, news, news])
    }
    assert.ok(clients[1].wire.bytesRead < 1.5 * news.length)
  })
}

test('only a message that asks for it is compressed', async (t) => {
  const open = (ws) => [false, true].map((compress) => ws.send('plain', false, compress))
  const wire = await dialRaw(t, (await serveSocket(t, { compression: SHARED_COMPRESSOR, open })).port, OFFER)
  assert.ok((await wire.received('\xc1')).startsWith('\x81\x05plain\xc1'))
})

test('a message that inflates past maxPayloadLength closes with 1009', async (t) => {
  const { dial } = await serveSocket(t, { ...deflatingEcho, compression: SHARED_COMPRESSOR })
  const [whole, split] = [await dial(always), await dial(always)]
  for (const length of [16384, 16385]) {
    whole.send('x'.repeat(length))
    split.send('x'.repeat(10_000), { fin: false })
    split.send('x'.repeat(length - 10_000))
  }
  for (const client of [whole, split]) assert.deepEqual([(await client.closed)[0], client.inbox.length], [1009, 1])
})

test('compressed data that is corrupt, or inflates to invalid text, closes with 1007', async (t) => {
  const { port, closed } = await serveSocket(t, { compression: SHARED_COMPRESSOR })
  for (const payload of [[0xff, 0xff, 0xff], zlib.deflateRawSync(Buffer.of(0xff))]) {
    await (await dialRaw(t, port, OFFER)).send(frame(0xc1, payload)).ended()
  }
  assert.deepEqual(await closed(2), [
    [1007, 'Invalid compressed data'],
    [1007, 'Invalid UTF-8'],
  ])
})

test('the first offer that can be met is taken, and answered as RFC 7692 requires', async (t) => {
  const name = 'permessage-deflate'
  for (const [compression, offers, agreed] of [
    [unode.DISABLED, name, undefined],
    [
      SHARED_COMPRESSOR,
      `${name}; client_max_window_bits`,
      `${name}; server_no_context_takeover; client_no_context_takeover`,
    ],
    [DEDICATED, `x-other, ${name}`, name],
    [DEDICATED, `${name}; server_max_window_bits="15"`, `${name}; server_max_window_bits=15`],
    [
      DEDICATED,
      `${name}; server_max_window_bits=8, ${name}; server_no_context_takeover`,
      `${name}; server_no_context_takeover`,
    ],
    [DEDICATED, `${name}; client_max_window_bits=8`, name],
    [DEDICATED, `${name}; unknown, ${name}; server_max_window_bits`, undefined],
    [DEDICATED, `${name}; client_no_context_takeover; client_no_context_takeover`, undefined],
    [SMALLEST, name, `${name}; server_max_window_bits=9`],
    [SMALLEST, `${name}; client_max_window_bits`, `${name}; server_max_window_bits=9; client_max_window_bits=9`],
  ]) {
    const { port } = await serveSocket(t, { compression })
    const { reply } = await dialRaw(t, port, { 'Sec-WebSocket-Extensions': offers })
    assert.equal(/^Sec-WebSocket-Extensions: (.*)/m.exec(reply)?.[1], agreed, offers)
  }
})

test('incompressible data that holds the marker of a flush is not cut there', async (t) => {
  const { dial, sockets } = await serveSocket(t, { compression: DEDICATED, maxBackpressure: 0 })
  const client = await dial()
  const random = seeded(9)
  const sent = Array.from({ length: 40 }, (_, shift) => {
    const noise = Buffer.from(Array.from({ length: 9000 }, () => random.below(256)))
    for (const edge of [1024, 2048, 4096, 8192]) noise.writeUInt32BE(0xffff, edge - shift)
    return noise
  })
  for (const noise of sent) sockets[0].send(noise, true, true)
  sockets[0].end(1000)
  assert.equal((await client.closed)[0], 1000)
  assert.ok(sent.every((noise, index) => noise.equals(client.inbox[index])))
})

for (const [what, bytes] of Object.entries({
  ping: frame(0xc9),
  pong: frame(0xca),
  close: frame(0xc8, [3, 232]),
  continuation: Buffer.concat([frame(0x41), frame(0xc0, [0])]),
})) {
  test(`RSV1 on a ${what} frame closes with 1002, after the messages before it`, async (t) => {
    const { port, closed } = await serveSocket(t, { ...echo, compression: DEDICATED })
    const wire = (await dialRaw(t, port, OFFER)).send(Buffer.concat([frame(0x81, 'a'), bytes, frame(0x81, 'b')]))
    assert.equal(await wire.ended(), '\x81\x01a\x88\x10\x03\xeaProtocol error')
    assert.equal((await closed())[0][0], 1002)
  })
}

for (const [name, compression] of Object.entries({ SHARED_COMPRESSOR, DEDICATED })) {
  test(`${name}: what is compressed off the event loop keeps its order, and the close comes last`, async (t) => {
    const behavior = { compression, maxBackpressure: 0, open: (ws) => ws.subscribe('news') }
    const { app, dial, sockets } = await serveSocket(t, behavior)
    const clients = [await dial(), await dial(), await dial({ perMessageDeflate: false })]
    const random = seeded(4)
    const sent = Array.from({ length: 200 }, (_, number) => `${number} `.repeat([0, 1, 900, 20_000][random.below(4)]))
    for (const message of sent) {
      const compress = random.below(4) > 0
      if (random.below(2)) app.publish('news', message, false, compress)
      else for (const ws of sockets) ws.send(message, false, compress)
    }
    for (const ws of sockets) ws.end(1000)
    for (const client of clients) {
      assert.equal((await client.closed)[0], 1000)
      assert.ok(client.inbox.length === sent.length && sent.every((message, index) => message === client.inbox[index]))
    }
    assert.ok(clients[0].wire.bytesRead < clients[2].wire.bytesRead / 2)
  })
}

test('another socket is served while a large publication is being compressed', async (t) => {
  const { app, dial, sockets } = await serveSocket(t, { ...echo, compression: DEDICATED, maxBackpressure: 0 })
  const [subscriber, other] = [await dial(), await dial()]
  sockets[0].subscribe('news')
  const news = randomBytes(4 << 20).toString('hex')
  for (let count = 0; count < 6; count++) assert.ok(app.publish('news', news, false, true))
  subscriber.pause()
  other.send('here')
  await other.received(1)
  // Compression halves this text, so most of it is still as it was given.
  assert.ok(sockets[0].getBufferedAmount() > 4 * news.length)
})

test('a subscriber that falls behind while publications wait for compression is closed without a gap', async (t) => {
  const { app, dial, closed } = await serveSocket(t, { compression: DEDICATED, open: (ws) => ws.subscribe('news') })
  const client = await dial()
  client.pause()
  const noise = randomBytes(128 << 10)
  for (let number = 0; number < 250; number++) app.publish('news', noise.fill(number, 0, 1), true, true)
  assert.equal((await closed())[0][0], 1013)
  client.resume()
  assert.equal((await client.closed)[0], 1013)
  assert.ok(client.inbox.length < 250 && client.inbox.every((message, number) => message[0] === number))
})

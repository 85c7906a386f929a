'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { DEDICATED_COMPRESSOR, DISABLED, SHARED_COMPRESSOR } = require('unode-rs')
const { seeded } = require('../support/random')
const { dialRaw, serveSocket } = require('../support/websocket')

test('fragments go out as frames of their own, and a ping may come between them', async (t) => {
  const open = (ws) => {
    ws.sendFirstFragment('ab', true)
    ws.ping('p')
    ws.sendFragment(Buffer.from('c'))
    ws.sendLastFragment(new ArrayBuffer(0))
    ws.send('end')
  }
  const wire = await dialRaw(t, (await serveSocket(t, { open })).port)
  assert.equal(await wire.received('end'), '\x02\x02ab\x89\x01p\x00\x01c\x80\x00\x81\x03end')
})

for (const [name, compression] of Object.entries({ DISABLED, SHARED_COMPRESSOR, DEDICATED_COMPRESSOR })) {
  test(`generated sends, fragments and publications arrive whole and in order, with ${name}`, async (t) => {
    const { app, dial, sockets } = await serveSocket(t, { compression, maxBackpressure: 0 })
    const client = await dial()
    const [ws] = sockets
    ws.subscribe('all')
    const random = seeded(4)
    const piece = () => random.text('abc', 5).repeat(random.pick([0, 1, 1, 30, 9000]))
    const expected = []
    for (let round = 0; round < 300; round++) {
      const [way, compress, data] = [random.below(4), random.below(2) === 0, piece()]
      if (way < 3) {
        if (way === 0) app.publish('all', data, false, compress)
        else ws.send(way === 1 ? data : new TextEncoder().encode(data).buffer, false, compress)
        expected.push(data)
        continue
      }
      const [middle, last, between] = [piece(), piece(), piece()]
      ws.sendFirstFragment(data, false, compress)
      app.publish('all', between, false, true)
      if (round % 3 === 0) await new Promise(setImmediate)
      ws.sendFragment(middle)
      ws.sendLastFragment(last)
      expected.push(data + middle + last, between)
    }
    const inbox = await client.received(expected.length)
    assert.equal(
      inbox.findIndex((message, index) => message !== expected[index]),
      -1,
    )
  })
}

test('a call that would break a message up throws, and changes nothing', async (t) => {
  const { dial, sockets } = await serveSocket(t, {})
  const client = await dial()
  const [ws] = sockets
  const refusal = { code: 'UNODE_FRAGMENT_ORDER' }
  assert.throws(() => ws.sendFragment('x'), refusal)
  assert.throws(() => ws.sendLastFragment('x'), refusal)
  ws.sendFirstFragment('a')
  assert.throws(() => ws.send('x'), refusal)
  assert.throws(() => ws.sendFirstFragment('x'), refusal)
  ws.sendLastFragment('b')
  assert.deepEqual(await client.received(1), ['ab'])
  ws.end()
  assert.equal(ws.sendLastFragment('x'), 2)
})

test('publications that wait for a last fragment are bounded', async (t) => {
  const { app, dial, sockets } = await serveSocket(t, { maxBackpressure: 1000 })
  const client = await dial()
  sockets[0].subscribe('all')
  sockets[0].sendFirstFragment('never ended')
  for (let count = 0; count < 100; count++) app.publish('all', '')
  assert.equal((await client.closed)[0], 1013)
})

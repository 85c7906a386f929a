'use strict'

const assert = require('node:assert/strict')
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { sleep, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { dialRaw, frame, serveSocket } = require('../support/websocket')

/** Far more than the kernel holds for one connection. */
const FLOOD = 2000
const PIECE = 32 * 1024

function numbered(number) {
  const piece = Buffer.alloc(PIECE)
  piece.writeUInt32BE(number)
  return piece
}
const numberOf = (data) => Buffer.from(data).readUInt32BE(0)
const upTo = (count) => Array.from({ length: count }, (_, number) => number)

/** Calls `step` with 0, 1, 2… and lets the event loop turn in between, until it gives true. Gives their count. */
async function repeatUntil(step) {
  for (let number = 0; number < FLOOD; number++) {
    if (step(number)) return number + 1
    await new Promise(setImmediate)
  }
  assert.fail('there was no backpressure')
}

test('a burst beyond maxBackpressure that the kernel can take loses nothing', async (t) => {
  const open = (ws) => {
    ws.subscribe('news')
    for (let count = 0; count < 10; count++) statuses.push(ws.send('x'.repeat(100)))
  }
  const statuses = []
  const { app, dial } = await serveSocket(t, { maxBackpressure: 256, open })
  const client = await dial()
  for (let count = 0; count < 100; count++) app.publish('news', 'y'.repeat(100))
  assert.equal((await client.received(110)).length, 110)
  assert.deepEqual([statuses[0], statuses.includes(2)], [1, false])
})

test('send gives 2 only for a message that is dropped, and drain follows the backlog', async (t) => {
  const [dropped, accepted, drains] = [[], [], []]
  const { dial, sockets } = await serveSocket(t, {
    dropped: (_ws, data, isBinary) => dropped.push([numberOf(data), isBinary]),
    drain: (ws) => drains.push(ws.getBufferedAmount()),
  })
  const client = await dial()
  const [ws] = sockets
  client.pause()
  const count = await repeatUntil((number) => ws.send(numbered(number), true) === 2 || !accepted.push(number))
  assert.deepEqual(dropped, [[count - 1, true]])
  drains.length = 0
  client.resume()
  await until(() => drains.includes(0))
  assert.equal(ws.send(numbered(count), true), 1)
  assert.deepEqual((await client.received(count)).map(numberOf), [...accepted, count])
})

for (const [idiom, mayGoOn] of [
  ['the result of send', (_ws, status) => status === 1],
  ['getBufferedAmount', (ws) => ws.getBufferedAmount() < 1024],
]) {
  test(`a writer that follows ${idiom} and drain delivers everything`, async (t) => {
    let next = 0
    const pump = (ws) => {
      for (let status = 1; next < 400 && mayGoOn(ws, status); ) status = ws.send(numbered(next++), true)
    }
    const client = await (await serveSocket(t, { open: pump, drain: pump })).dial()
    client.pause()
    await sleep(50)
    client.resume()
    assert.deepEqual((await client.received(400)).map(numberOf), upTo(400))
  })
}

test('with closeOnBackpressureLimit, a send past the limit closes with 1013', async (t) => {
  const { dial, sockets, closes } = await serveSocket(t, { closeOnBackpressureLimit: true })
  const client = await dial()
  client.pause()
  const count = await repeatUntil((number) => sockets[0].send(numbered(number), true) === 2)
  assert.deepEqual(closes, [[1013, 'Backpressure limit exceeded']])
  client.resume()
  assert.deepEqual([await client.closed, client.inbox.length], [closes[0], count - 1])
})

test('a slow subscriber is closed without a gap, and holds no other back', async (t) => {
  const { app, dial, closes } = await serveSocket(t, { open: (ws) => ws.subscribe('news'), maxBackpressure: 4 << 20 })
  const [slow, quick] = [await dial(), await dial()]
  slow.pause()
  let count = 0
  while (closes.length === 0 && count < FLOOD) {
    app.publish('news', numbered(count++), true)
    await once(quick, 'message')
  }
  slow.resume()
  assert.deepEqual(await slow.closed, [1013, 'Backpressure limit exceeded'])
  assert.deepEqual(slow.inbox.map(numberOf), upTo(slow.inbox.length))
  assert.deepEqual([quick.inbox.map(numberOf), closes.length], [upTo(count), 1])
})

test('with a dropped handler, every publication is either delivered or reported', async (t) => {
  const missed = []
  const dropped = (_ws, data) => missed.push(numberOf(data))
  const { app, dial, closes } = await serveSocket(t, { open: (ws) => ws.subscribe('news'), dropped })
  const client = await dial()
  client.pause()
  let count = 0
  while (missed.length < 5 && count < FLOOD) await sleep(1, app.publish('news', numbered(count++), true))
  client.resume()
  await until(() => client.inbox.length + missed.length >= count)
  assert.deepEqual(
    [...client.inbox.map(numberOf), ...missed].sort((a, b) => a - b),
    upTo(count),
  )
  assert.deepEqual([missed.length >= 5, closes], [true, []])
})

test('drops that JavaScript is too busy to hear of close the subscriber', async (t) => {
  const { app, dial, closed } = await serveSocket(t, { open: (ws) => ws.subscribe('news'), dropped() {} })
  ;(await dial()).pause()
  for (let number = 0; number < FLOOD; number++) app.publish('news', numbered(number), true)
  assert.equal((await closed())[0][0], 1013)
})

test('a writer that never yields is refused before its backlog is large', async (t) => {
  const { dial, sockets } = await serveSocket(t, {})
  ;(await dial()).pause()
  const statuses = upTo(FLOOD).map((number) => sockets[0].send(numbered(number), true))
  assert.equal(statuses.at(-1), 2)
  assert.ok(sockets[0].getBufferedAmount() < 9 << 20)
})

test('a client that takes nothing is dropped at the stall timeout', async (t) => {
  const { dial, sockets, closed } = await serveSocket(t, { maxBackpressure: 0 }, { stallTimeout: 100 })
  ;(await dial()).pause()
  sockets[0].send(Buffer.alloc(32 << 20), true)
  assert.deepEqual(await closed(), [[1006, '']])
})

test('a client that pings and reads no pong is read no further', async (t) => {
  const { socket } = await dialRaw(t, (await serveSocket(t, {})).port)
  socket.pause()
  const pings = Buffer.concat(Array(500).fill(frame(0x89, 'x'.repeat(125))))
  let sent = 0
  while (
    sent < FLOOD &&
    (await Promise.race([new Promise((done) => socket.write(pings, () => done(true))), sleep(300)]))
  )
    sent++
  assert.ok(sent < FLOOD)
})

// It sends until the socket has taken nothing for a while, then writes down how far it came and goes on.
const FLOODER = `
  const [url, report, total] = process.argv.slice(1)
  const ws = new (require('ws'))(url, { generateMask: (mask) => mask.fill(0) })
  let sent = 0
  ws.on('open', () => {
    const stuck = setTimeout(() => require('node:fs').writeFileSync(report, String(sent)), 300)
    const next = () => sent++ < total && stuck.refresh() && ws.send(Buffer.alloc(${PIECE}), next)
    next()
  })`

test('while JavaScript is busy a socket is read no further, and nothing is lost', async (t) => {
  const folder = temporaryFolder(t)
  const report = path.join(folder, 'sent')
  const readReport = () => Number(fs.existsSync(report) && fs.readFileSync(report, 'utf8'))
  let [heard, sentMeanwhile] = [0, 0]
  const message = () => {
    for (const deadline = Date.now() + 20_000; heard === 0 && !sentMeanwhile && Date.now() < deadline; ) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
      sentMeanwhile = readReport()
    }
    heard++
  }
  const { port } = await serveSocket(t, { message, maxPayloadLength: PIECE })
  const flooder = spawn(process.execPath, ['-e', FLOODER, `ws://127.0.0.1:${port}`, report, FLOOD], { cwd: __dirname })
  t.after(() => flooder.kill())
  await until(() => heard === FLOOD)
  assert.ok(sentMeanwhile > 0 && sentMeanwhile < FLOOD / 2, `${sentMeanwhile} messages were taken`)
})

test('a message in 200,000 empty and tiny fragments arrives whole', async (t) => {
  const lengths = []
  const { port } = await serveSocket(t, { message: (_ws, data) => lengths.push(data.byteLength) })
  const pieces = Array.from({ length: 200_000 }, (_, number) => frame(0x00, number % 20 ? '' : 'x'))
  ;(await dialRaw(t, port)).send(Buffer.concat([frame(0x01), ...pieces, frame(0x80)]))
  assert.deepEqual(await until(() => lengths.length > 0 && lengths), [10_000])
})

test('empty messages count against the limit of what waits for JavaScript', async (t) => {
  let heard = 0
  const message = () => {
    if (heard++ > 0) return
    // Whatever the engine has read by the end of this wait comes ahead of the close that maxLifetime brings.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 900)
  }
  const { port, closed } = await serveSocket(t, { message, maxLifetime: 0.004 })
  ;(await dialRaw(t, port)).send(Buffer.concat(Array(10_000).fill(frame(0x82))))
  await closed()
  assert.ok(heard <= 2048, `${heard} messages waited`)
})

'use strict'
// A long body of known length waits in the engine until it is whole, if its reader wants it so.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head, sleep, until } = require('../support/client')
const { MiB, noise } = require('../support/files')
const { seeded } = require('../support/random')

const CONTENT = noise(3 * MiB)
const atOnce = (_req, _res, next) => next()
const late = (_req, _res, next) => void sleep(20).then(() => next())
const READERS = {
  'at once': [atOnce, (req) => req.bytes()],
  late: [late, (req) => req.bytes()],
  'as a stream': [late, async (req) => Buffer.concat(await req.stream().toArray())],
}

for (const [name, [wait, read]] of Object.entries(READERS)) {
  test(`bodies that come in any pieces are read exactly ${name}`, async (t) => {
    const random = seeded(8)
    const check = async (req) =>
      `<${(await read(req)).equals(CONTENT.subarray(0, req.params.size))} ${req.params.size}>`
    const wire = await (await serveApp(t, (app) => app.post('/:size', wait, check), { bodyLimit: 4 * MiB })).connect()
    for (const size of [65_535, 65_536, 65_537, 300_000, CONTENT.length]) {
      wire.send(head(`POST /${size}`, { 'Content-Length': size }))
      for (let sent = 0; sent < size; await sleep(1)) {
        const end = Math.min(size, sent + random.pick([1, 900, 40_000, 500_000]))
        wire.send(CONTENT.subarray(sent, end))
        sent = end
      }
      assert.match(await wire.received(` ${size}>`), new RegExp(`<true ${size}>$`))
    }
  })
}

test('its memory can be transferred', async (t) => {
  const move = ({ buffer }) => `${structuredClone(buffer, { transfer: [buffer] }).byteLength} ${buffer.byteLength}`
  const { ask } = await serveApp(t, (app) => app.post('/', (req) => req.bytes().then(move)))
  assert.equal((await ask('POST /', { body: CONTENT.subarray(0, 200_000) })).text, '200000 0')
})

test('one that is cut short or stalls fails its reader', async (t) => {
  const failures = []
  const read = (req) => req.bytes().catch((error) => void failures.push(error))
  const { app, connect } = await serveApp(t, (app) => app.post('/', read), { stallTimeout: 300 })
  const start = head('POST /', { 'Content-Length': 900_000 }) + 'x'.repeat(400_000)
  const [cut, stalled] = [await connect(), await connect()]
  cut.socket.end(start)
  assert.match(await stalled.send(start).ended(), /^HTTP\/1.1 408/)
  await until(() => failures.length === 2 && app.stats().handles === 0)
})

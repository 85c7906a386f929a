'use strict'
// Handlers that write until they are told to stop, and requests that want none of it.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const { Readable } = require('node:stream')
const { pipeline } = require('node:stream/promises')
const { test } = require('node:test')
const { setTimeout: delay } = require('node:timers/promises')
const { uNodeWritable } = require('unode-rs')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')

const PIECE = Buffer.alloc(16_384)
/** Far more than any buffer holds, so a writer that gets this far was never stopped. */
const ENDLESS = 100_000

test('HEAD stops a writer through its signal and onAborted, and is no failure', async (t) => {
  const events = []
  const { ask, logged } = await serveApp(t, (app) =>
    app.get('/', async (req, res) => {
      res.onAborted(() => events.push('stop')).onFinish((aborted) => events.push(`aborted ${aborted}`))
      res.write('first')
      await delay(60_000, undefined, { signal: req.signal, ref: false }).finally(() => events.push('woken'))
    }),
  )
  assert.equal((await ask('HEAD /')).status, 200)
  await until(() => events.length === 3)
  assert.deepEqual([events, logged], [['stop', 'aborted false', 'woken'], []])
})

test('HEAD does not abort a stream that its handler has ended', async (t) => {
  const finished = gate()
  const { ask, logged } = await serveApp(t, (app) =>
    app.get('/', (req, res) => {
      const { signal } = req
      res.onFinish(() => finished.open(signal.aborted)).write('all')
      res.end()
    }),
  )
  await ask('HEAD /')
  assert.deepEqual([await finished, logged], [false, []])
})

test('a writer that does not notice a departure cannot starve the event loop', async (t) => {
  const stopped = gate()
  const { connect } = await serveApp(t, (app) =>
    app.get('/', async (_req, res) => {
      let hasTurned = false
      res.onAborted(() => sleep(1).then(() => (hasTurned = true)))
      for (let count = 0; count < ENDLESS && !hasTurned; count++) if (!res.write(PIECE)) await res.drained()
      stopped.open(hasTurned)
    }),
  )
  const wire = (await connect()).send(head('GET /'))
  wire.socket.once('data', () => wire.socket.destroy())
  assert.equal(await stopped, true)
})

test('HEAD stops the source of a uNodeWritable, and logs nothing', async (t) => {
  const stopped = gate()
  function* source() {
    let count = 0
    try {
      while (++count < ENDLESS) yield PIECE
    } finally {
      stopped.open(count)
    }
  }
  const { ask, logged } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => pipeline(Readable.from(source()), new uNodeWritable(res))),
  )
  await ask('HEAD /')
  assert.ok((await stopped) < ENDLESS)
  await sleep(20)
  assert.deepEqual(logged, [])
})

test('a file that is piped to a uNodeWritable is closed after HEAD and after a departure', async (t) => {
  const file = `${temporaryFolder(t, { big: '' })}/big`
  fs.truncateSync(file, 200_000_000)
  const sources = []
  const { ask, connect } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      sources.unshift(fs.createReadStream(file))
      sources[0].pipe(new uNodeWritable(res))
    }),
  )
  await ask('HEAD /')
  const wire = (await connect()).send(head('GET /'))
  wire.socket.once('data', () => wire.socket.destroy())
  await until(() => sources.length === 2 && sources.every((source) => source.closed))
})

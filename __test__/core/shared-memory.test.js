'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { Worker } = require('node:worker_threads')
const native = require('../../lib/native')
const { serveApp } = require('../support/app')

test('a reply from shared memory is a copy of its part, while another thread writes to it', async (t) => {
  const memory = new Uint8Array(new SharedArrayBuffer(20_000)).fill(9)
  const part = memory.subarray(3, 10_003).fill(1)
  const script = `const { parentPort, workerData } = require('node:worker_threads')
    parentPort.postMessage('writing')
    for (;;) workerData.fill(2).fill(1)`
  const writer = new Worker(script, { eval: true, workerData: part })
  t.after(() => writer.terminate())
  await once(writer, 'message')
  const { ask } = await serveApp(t, (app) => app.get('/', () => part))
  for (let count = 0; count < 10; count++) {
    const { bytes } = await ask('GET /')
    assert.ok(bytes.length === part.length && bytes.every((byte) => byte === 1 || byte === 2))
  }
})

test('the engine writes to no shared memory', () => {
  assert.throws(() => native.take(0, new Uint8Array(new SharedArrayBuffer(64))), /not shared/)
})

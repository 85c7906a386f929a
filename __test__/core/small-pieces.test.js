'use strict'
// A body costs memory in proportion to its bytes, however small the pieces in which it arrives.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { ByteQueue } = require('../../lib/core/content/byte-queue')
const { head } = require('../support/client')
const { serveProgram } = require('../support/program')

test('a queue gives back the bytes that it was given, whatever the sizes of the pieces', () => {
  const queue = new ByteQueue()
  for (const sizes of [[1], [0, 3, 4095], [1, 1, 4096], [7, 20_000, 2]]) {
    for (const count of [1, 16, 17, 100]) {
      const pieces = Array.from({ length: count }, (_, index) => randomBytes(sizes[index % sizes.length]))
      for (const piece of pieces) queue.push(piece)
      assert.deepEqual(queue.take(), Buffer.concat(pieces))
    }
  }
})

const PROGRAM = `${__dirname}/programs/readers.js`
const SMALL_HEAP = ['--max-old-space-size=24', '--max-semi-space-size=1']
const CHUNKS = JSON.stringify('x'.repeat(249_998)).replace(/./g, '1\r\n$&\r\n')
const CHUNKED = { 'Transfer-Encoding': 'chunked', 'Content-Type': 'text/plain' }

for (const reader of [
  'App bytes()',
  'App body()',
  'App, late',
  'fetch text()',
  'fetch blob()',
  'http, late',
  'express.text()',
]) {
  test(`${reader} reads a body in one-byte chunks within a small heap`, async (t) => {
    const program = await serveProgram(t, [...SMALL_HEAP, PROGRAM], { given: { reader } })
    const wire = await program.connect()
    wire.send(`${head('POST /', CHUNKED)}${CHUNKS}0\r\n\r\n`)
    await new Promise((resolve) => wire.socket.once('data', resolve).once('close', resolve))
    assert.equal(program.exit, null)
    await wire.received('read 250000.')
  })
}

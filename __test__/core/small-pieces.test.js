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

const SERVERS = `
  const { App } = require('unode-rs')
  const { serve } = require('unode-rs/fetch')
  const { tell } = require(${JSON.stringify(require.resolve('../support/program'))})
  const say = (length) => \`read \${length}.\`
  const servers = {
    'App bytes()': (ready) => new App().post('/', async (req) => say((await req.bytes()).length)).listen({ port: 0, host: '127.0.0.1' }, ready),
    'fetch text()': (ready) => serve({ port: 0, bind: '127.0.0.1', fetch: async (req) => new Response(say((await req.text()).length)) }, ready),
    'fetch blob()': (ready) => serve({ port: 0, bind: '127.0.0.1', fetch: async (req) => new Response(say((await req.blob()).size)) }, ready),
  }
  servers[process.argv[1]](({ port }) => tell('listening', { port }))
`

for (const reader of ['App bytes()', 'fetch text()', 'fetch blob()']) {
  test(`${reader} reads a body in one-byte chunks within a small heap`, async (t) => {
    const flags = ['--max-old-space-size=24', '--max-semi-space-size=1']
    const program = await serveProgram(t, [...flags, '-e', SERVERS, reader], { cwd: __dirname })
    const wire = await program.connect()
    wire.send(`${head('POST /', { 'Transfer-Encoding': 'chunked' })}${'1\r\nx\r\n'.repeat(250_000)}0\r\n\r\n`)
    await new Promise((resolve) => wire.socket.once('data', resolve).once('close', resolve))
    await wire.received('read 250000.')
  })
}

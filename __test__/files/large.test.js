'use strict'
// Over plain HTTP/1 on Linux, most of a large file goes from the kernel to the socket, and past hyper.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const { test } = require('node:test')
const express = require('unode-rs/express')
const { ask, head, sleep, until } = require('../support/client')
const { MiB, WAYS, noise, serveFolder } = require('../support/files')
const { temporaryFolder } = require('../support/folder')
const { seeded } = require('../support/random')

const CONTENT = noise(20 * MiB + 3)
const serve = (t, options) => serveFolder(t, WAYS['in the engine'], { 'public/large': CONTENT }, {}, options)
const bodiesOf = (text) => text.split(/HTTP\/1\.[01] 20[06] .*?\r\n\r\n/s).slice(1)

test('pipelined ranges of any size arrive exactly, and in order', async (t) => {
  const random = seeded(17)
  const ranges = [1, 128 * 1024, 128 * 1024 + 1, MiB + 4096, 9 * MiB, 5, 300_000].map((size) => {
    const start = random.below(CONTENT.length - size)
    return [start, start + size]
  })
  const wire = await (await serve(t)).connect()
  wire.socket.end(ranges.map(([start, end]) => head('GET /large', { Range: `bytes=${start}-${end - 1}` })).join(''))
  assert.deepEqual(
    bodiesOf(await wire.ended()).map((body, index) => body === CONTENT.toString('latin1', ...ranges[index])),
    ranges.map(() => true),
  )
})

test('an HTTP/1.0 client that pauses gets all of it', async (t) => {
  const wire = await (await serve(t)).connect()
  wire.send('GET /large HTTP/1.0\r\n\r\n').socket.pause()
  await sleep(100)
  wire.socket.resume()
  assert.ok(bodiesOf(await wire.ended())[0] === CONTENT.toString('latin1'))
})

test('a client that stops reading is dropped', async (t) => {
  const { app, connect } = await serve(t, { stallTimeout: 100 })
  const wire = await connect()
  wire.send(head('GET /large')).socket.pause()
  await until(() => app.stats().aborted === 1 && app.stats().connections === 0)
})

async function serveExpress(t, content) {
  const folder = temporaryFolder(t, { large: content })
  fs.utimesSync(`${folder}/large`, 1e9, 1e9)
  const app = express()
    .use('/chunked', (_req, res, next) => {
      res.setHeader('Transfer-Encoding', 'chunked')
      next()
    })
    .use(['/plain', '/chunked'], express.static(folder))
  const server = await new Promise((resolve) => {
    const server = app.listen(0, '127.0.0.1', () => resolve(server))
  })
  t.after(() => server.close())
  return server
}

test('under Express it arrives whole, also in chunks', async (t) => {
  const server = await serveExpress(t, CONTENT)
  for (const way of ['plain', 'chunked']) {
    assert.ok((await ask(server.address().port, `GET /${way}/large`)).bytes.equals(CONTENT), way)
  }
})

test('a download that keeps moving outlasts server.timeout', async (t) => {
  const size = 64 * MiB
  const server = (await serveExpress(t, Buffer.alloc(size))).setTimeout(1000)
  const url = `http://127.0.0.1:${server.address().port}/plain/large`
  const [response] = await once(http.get(url, { agent: false }), 'response')
  let received = 0
  for await (const piece of response) {
    if ((received % MiB) + piece.length >= MiB) await sleep(40)
    received += piece.length
  }
  assert.equal(received, size)
})

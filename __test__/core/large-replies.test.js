'use strict'
// A large reply is written from the caller's memory during the call, and what is left over is copied.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { describe, test } = require('node:test')
const { gunzipSync } = require('node:zlib')
const { serveApp } = require('../support/app')
const { head, until } = require('../support/client')

const CONTENT = randomBytes(24 << 20)

/** Replies with the first bytes of CONTENT, from a buffer that is wiped as soon as the call returns. */
const routes = (app) =>
  app.get('/:size', (req, res) => {
    const body = Buffer.from(CONTENT.subarray(0, Number(req.params.size)))
    res.writeHeader('Content-Type', 'text/plain').end(body)
    body.fill(0)
  })

const bodiesOf = (text) => text.split(/HTTP\/1\.[01] 200 OK\r\n.*?\r\n\r\n/s).slice(1)
const isStartOfContent = (text, size) => text === CONTENT.toString('latin1', 0, size)

for (const inlineIo of [true, false]) {
  describe(`with inlineIo: ${inlineIo}`, () => {
    test('a reply keeps its bytes though its buffer is reused, whether or not the socket takes it all', async (t) => {
      const app = await serveApp(t, routes, { inlineIo })
      for (const size of [16_384, 16_385, 100_000, 1 << 20, CONTENT.length]) {
        const { bytes, headers } = await app.ask(`GET /${size}`)
        assert.equal(headers['content-length'], String(size))
        assert.ok(bytes.equals(CONTENT.subarray(0, size)), `${size} bytes`)
      }
    })

    test('large and small pipelined replies keep their order for a client that reads late', async (t) => {
      const app = await serveApp(t, routes, { inlineIo })
      const sizes = [5, 20_000, 7, 9 << 20, 30_000, 30_000, 3]
      const wire = await app.connect()
      wire.socket.pause()
      wire.send(sizes.map((size) => head(`GET /${size}`, size === 3 ? { Connection: 'close' } : {})).join(''))
      await app.ask('GET /20000')
      wire.socket.resume()
      const bodies = bodiesOf(await wire.ended())
      assert.deepEqual(
        bodies.map((body, index) => isStartOfContent(body, sizes[index])),
        sizes.map(() => true),
      )
    })

    test('so does one that is compressed or goes to HTTP/1.0, and a HEAD gets its length', async (t) => {
      const app = await serveApp(t, routes, { inlineIo, compression: true })
      const packed = await app.ask('GET /300000', { headers: { 'Accept-Encoding': 'gzip' } })
      const bytes = packed.headers['content-encoding'] ? gunzipSync(packed.bytes) : packed.bytes
      assert.ok(bytes.equals(CONTENT.subarray(0, 300_000)))
      const [body] = bodiesOf(await (await app.connect()).send('GET /300000 HTTP/1.0\r\n\r\n').ended())
      assert.ok(isStartOfContent(body, 300_000))
      const { headers, text } = await app.ask('HEAD /300000')
      assert.deepEqual([headers['content-length'], text], ['300000', ''])
    })

    test('a client that stops reading one is dropped', async (t) => {
      const server = await serveApp(t, routes, { inlineIo, stallTimeout: 100 })
      const wire = await server.connect()
      wire.socket.pause()
      wire.send(head(`GET /${CONTENT.length}`))
      await until(() => server.app.stats().aborted === 1 && server.app.stats().handles === 0)
    })
  })
}

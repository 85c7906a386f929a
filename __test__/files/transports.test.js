'use strict'
// Files and compression over TLS and HTTP/2.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const { test } = require('node:test')
const zlib = require('node:zlib')
const { serveApp } = require('../support/app')
const { localhost } = require('../support/certificates')
const { until } = require('../support/client')
const { MiB, WAYS, decoded, decoders, noise, prose, serveFolder } = require('../support/files')
const { askSecurely, openSession } = require('../support/secure')

const OPTIONS = { tls: localhost, compression: true }
const [SMALL, LARGE, BINARY] = [prose(5000), prose(2 * MiB + 1), noise(3 * MiB)]
const FILES = { 'public/small.txt': SMALL, 'public/large.txt': LARGE, 'public/large.bin': BINARY }

/** Each gives a function from a request's line and headers to its reply. */
const CLIENTS = {
  TLS: (_t, port) => (line, headers) => askSecurely(port, line, { headers }),
  'HTTP/2': (t, port) => {
    const session = openSession(t, `https://127.0.0.1:${port}`)
    return async (line, fields) => {
      const [method, path] = line.split(' ')
      const stream = session.request({ ':method': method, ':path': path, ...fields })
      const [headers] = await once(stream, 'response')
      return { status: headers[':status'], headers, bytes: Buffer.concat(await stream.toArray()) }
    }
  },
}

for (const [transport, open] of Object.entries(CLIENTS)) {
  for (const [name, way] of Object.entries(WAYS)) {
    test(`over ${transport}, files ${name} come whole, in part, compressed or not at all`, async (t) => {
      const ask = open(t, (await serveFolder(t, way, FILES, {}, OPTIONS)).port)
      const whole = await ask('GET /large.bin')
      assert.ok(whole.bytes.equals(BINARY))
      const part = await ask('GET /large.bin', { range: 'bytes=100-299999' })
      assert.ok(part.status === 206 && part.bytes.equals(BINARY.subarray(100, 300_000)))
      assert.equal((await ask('GET /large.bin', { 'if-none-match': whole.headers.etag })).status, 304)
      const bare = await ask('HEAD /large.bin')
      assert.deepEqual([bare.headers['content-length'], bare.bytes.length], [String(BINARY.length), 0])
      for (const coding of Object.keys(decoders)) {
        const reply = await ask('GET /small.txt', { 'accept-encoding': coding })
        assert.deepEqual([reply.headers['content-encoding'], decoded(reply)], [coding, SMALL])
      }
      const streamed = await ask('GET /large.txt', { 'accept-encoding': 'gzip' })
      assert.ok(streamed.headers['content-encoding'] === 'gzip' && decoded(streamed) === LARGE)
      const streamedHead = await ask('HEAD /large.txt', { 'accept-encoding': 'gzip' })
      assert.deepEqual([streamedHead.headers['content-encoding'], streamedHead.bytes.length], ['gzip', 0])
    })
  }
}

test('over HTTP/2, a file that shrinks resets its stream and spares the session', async (t) => {
  const { port, folder } = await serveFolder(t, WAYS['in the engine'], FILES, {}, OPTIONS)
  const session = openSession(t, `https://127.0.0.1:${port}`)
  const stream = session.request({ ':path': '/large.bin' })
  await once(stream, 'response')
  fs.truncateSync(`${folder}/public/large.bin`, 10)
  await assert.rejects(stream.toArray(), { code: 'ERR_HTTP2_STREAM_ERROR' })
  assert.equal((await once(session.request({ ':path': '/small.txt' }), 'response'))[0][':status'], 200)
})

test('over HTTP/2, a compressed event is not held back', async (t) => {
  const { port } = await serveApp(t, (app) => app.get('/', (_req, res) => void res.sse().send('now')), OPTIONS)
  const stream = openSession(t, `https://127.0.0.1:${port}`).request({ 'accept-encoding': 'gzip' })
  let text = ''
  const events = stream.on('error', () => {}).pipe(zlib.createGunzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH }))
  events.on('data', (piece) => {
    text += piece
  })
  await until(() => text === 'data: now\n\n')
})

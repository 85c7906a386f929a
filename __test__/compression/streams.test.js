'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const http2 = require('node:http2')
const { test } = require('node:test')
const zlib = require('node:zlib')
const { serveApp } = require('../support/app')
const { gate, head, until } = require('../support/client')
const { MiB, decoded, decoders, noise, prose } = require('../support/files')
const { seeded } = require('../support/random')

const GZIP = { headers: { 'Accept-Encoding': 'gzip' } }
const INFLATERS = {
  br: zlib.createBrotliDecompress,
  gzip: zlib.createGunzip,
  deflate: zlib.createInflate,
  zstd: zlib.createZstdDecompress,
}

const serve = (t, handler, options) => serveApp(t, (app) => app.get('/', handler), { compression: true, ...options })

for (const coding of Object.keys(decoders)) {
  test(`in ${coding}, each piece arrives before the next is written`, async (t) => {
    const writer = gate()
    const { url } = await serve(t, (_req, res) => {
      res.write('start')
      writer.open(res)
    })
    const [response] = await once(http.get(url, { agent: false, headers: { 'Accept-Encoding': coding } }), 'response')
    assert.equal(response.headers['content-encoding'], coding)
    let [received, written] = ['', 'start']
    const inflater = response.pipe(INFLATERS[coding]()).on('data', (data) => {
      received += data
    })
    for (const piece of ['a', prose(100_000), noise(300_000).toString('hex'), 'z']) {
      ;(await writer).write(piece)
      written += piece
      await until(() => received === written, `${piece.length} bytes`)
    }
    ;(await writer).end()
    await once(inflater, 'end')
  })

  test(`in ${coding}, pieces of any sizes add up to the body`, async (t) => {
    const [body, random] = [prose(2 * MiB), seeded(3)]
    async function* pieces() {
      for (let at = 0, size = 0; at < body.length; at += size) {
        size = 1 + random.below(random.pick([10, 5000, 600_000]))
        yield body.slice(at, at + size)
      }
    }
    const { ask } = await serve(t, pieces)
    assert.ok(decoded(await ask('GET /', { headers: { 'Accept-Encoding': coding } })) === body)
  })
}

test('a declared length is held to, though it is no longer sent', async (t) => {
  const { ask } = await serve(t, (req, res) => {
    res.header('content-length', req.getQuery('length')).write(prose(3000))
    res.end()
  })
  const exact = await ask('GET /?length=3000', GZIP)
  assert.deepEqual([exact.headers['content-length'], decoded(exact)], [undefined, prose(3000)])
  assert.equal(decoded(await ask('GET /?length=2000', GZIP)), prose(2000))
  assert.equal((await ask('GET /?length=1000', GZIP)).text, prose(1000))
  await assert.rejects(ask('GET /?length=4000', GZIP), { code: 'ECONNRESET' })
})

test('a stream that fails does not look complete', async (t) => {
  const { ask } = await serve(t, async function* () {
    yield prose(3000)
    throw new Error('broken source')
  })
  await assert.rejects(ask('GET /', GZIP), { code: 'ECONNRESET' })
})

test('HEAD says what GET would, and an empty stream is a whole encoding', async (t) => {
  const { ask } = await serve(t, (_req, res) => {
    res.write('')
    res.end()
  })
  const { headers } = await ask('HEAD /', GZIP)
  assert.deepEqual([headers['content-encoding'], headers['content-length']], ['gzip', undefined])
  assert.equal(zlib.gunzipSync((await ask('GET /', GZIP)).bytes).length, 0)
})

test('a client that reads nothing holds the writer back, and its leaving is heard', async (t) => {
  const piece = noise(MiB)
  let written = 0
  const left = gate()
  const { app, connect } = await serve(
    t,
    async (_req, res) => {
      res.header('content-type', 'text/plain').onAborted(left.open)
      for (; !res.done && written < 100; written++) if (!res.write(piece)) await res.drained()
    },
    { stallTimeout: 200 },
  )
  const wire = await connect()
  wire.socket.pause()
  wire.send(head('GET /', GZIP.headers))
  await left
  assert.ok(written < 50, `${written} MiB were taken`)
  await until(() => app.stats().handles === 0)
})

test('past the limit on compressed streams, more are sent as they are', async (t) => {
  const { connect, app } = await serve(t, (_req, res) => void res.write('a'))
  const wires = []
  for (let count = 0; count < 258; count++) wires.push((await connect()).send(head('GET /', GZIP.headers)))
  const heads = await Promise.all(wires.map((wire) => wire.received('\r\n\r\n')))
  assert.equal(heads.filter((text) => text.includes('content-encoding: gzip')).length, 256)
  for (const wire of wires) wire.socket.destroy()
  await until(() => app.stats().handles === 0)
  assert.match(await (await connect()).send(head('GET /', GZIP.headers)).received('\r\n\r\n'), /content-encoding: gzip/)
})

test('whole bodies and streams are compressed over HTTP/2 too', async (t) => {
  const body = prose(MiB)
  const handler = (req, res) => {
    if (req.getQuery()) res.write('')
    res.end(body)
  }
  const { url } = await serve(t, handler, { http2: 'cleartext' })
  const session = http2.connect(url).on('error', () => {})
  t.after(() => session.destroy())
  for (const path of ['/', '/?stream']) {
    const stream = session.request({ ':path': path, 'accept-encoding': 'gzip' })
    assert.ok(zlib.gunzipSync(Buffer.concat(await stream.toArray())).toString() === body, path)
  }
})

'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const { test } = require('node:test')
const { App, fixed } = require('unode-rs')
const { serveApp } = require('../support/app')
const { until } = require('../support/client')
const { MiB, WAYS, decoded, decoders, noise, prose, serveFolder } = require('../support/files')

const PAGE = prose(5000)
const accepting = (codings, more) => ({ headers: { 'Accept-Encoding': codings, ...more } })
const GZIP = accepting('gzip')

/** The query names the reply's size, status and headers. */
const serve = (t, compression = true) =>
  serveApp(
    t,
    (app) =>
      app.get('/fixed', fixed(PAGE)).get('/', (req, res) => {
        const { size = PAGE.length, status = 200, ...headers } = req.getQueryParams()
        for (const [name, value] of Object.entries(headers)) res.header(name, value)
        res.status(Number(status)).send(prose(Number(size)))
      }),
    { compression },
  )

test('small, large and fixed bodies come back whole in each coding, with their true length', async (t) => {
  const { ask } = await serve(t)
  for (const coding of Object.keys(decoders)) {
    const bodies = { '/': PAGE, '/?size=1024': prose(1024), [`/?size=${MiB}`]: prose(MiB), '/fixed': PAGE }
    for (const [path, body] of Object.entries(bodies)) {
      const reply = await ask(`GET ${path}`, accepting(coding))
      const { 'content-encoding': used, 'content-length': length, vary } = reply.headers
      assert.deepEqual([used, Number(length), vary], [coding, reply.bytes.length, 'Accept-Encoding'], path)
      assert.ok(decoded(reply) === body && reply.bytes.length < body.length / 2, `${coding} ${path}`)
    }
  }
})

test("the client's weights choose among the server's encodings", async (t) => {
  const { ask } = await serve(t, { encodings: ['gzip', 'zstd'] })
  const choices = {
    'br, zstd, gzip': 'gzip',
    'gzip;q=0.1, *': 'zstd',
    br: undefined,
    'gzip;q=0': undefined,
    '': undefined,
  }
  for (const [accepted, coding] of Object.entries(choices)) {
    const { headers } = await ask('GET /', accepting(accepted))
    assert.deepEqual([headers['content-encoding'], headers.vary], [coding, 'Accept-Encoding'], accepted)
  }
  assert.equal((await ask('GET /', accepting('zstd'))).bytes.readUInt32LE(), 0xfd2fb528)
})

test('a reply that must keep its bytes does', async (t) => {
  const { ask } = await serve(t)
  for (const query of [
    'size=1023',
    'content-type=image/png',
    'cache-control=public,%20No-Transform',
    'status=206&content-range=bytes%200-4999/9000',
    'content-digest=sha-256=:x:',
  ]) {
    const { headers, text } = await ask(`GET /?${query}`, GZIP)
    assert.deepEqual([headers['content-encoding'], PAGE.startsWith(text)], [undefined, true], query)
  }
  const { headers, text } = await ask('GET /?content-encoding=custom', GZIP)
  assert.deepEqual([headers['content-encoding'], text], ['custom', PAGE])
})

test('a body that would not shrink is sent as it is', async (t) => {
  const setUp = (app) =>
    app.get('/:size', (req, res) => res.header('content-type', 'text/plain').send(noise(+req.params.size)))
  const { ask } = await serveApp(t, setUp, { compression: true })
  for (const coding of ['br', 'zstd', 'gzip', 'deflate', 'gzip']) {
    for (const size of [2000, 100_000])
      assert.ok((await ask(`GET /${size}`, accepting(coding))).bytes.equals(noise(size)))
  }
})

test('the threshold and the types can be set, and nothing happens without the option', async (t) => {
  const { ask } = await serve(t, { threshold: 300, types: ['image/*', '*+custom'] })
  const codings = { 'size=300&content-type=image/png': 'gzip', 'content-type=a/b%2Bcustom': 'gzip', '': undefined }
  for (const [query, coding] of Object.entries(codings)) {
    assert.equal((await ask(`GET /?${query}`, GZIP)).headers['content-encoding'], coding, query)
  }
  const { headers, text } = await (await serve(t, false)).ask('GET /', GZIP)
  assert.deepEqual([headers.vary, text], [undefined, PAGE])
})

test('Vary is added to once, a tag is weakened once, and a declared length is replaced', async (t) => {
  const { ask } = await serve(t)
  for (const [name, given, sent] of [
    ['vary', 'Origin', 'Origin, Accept-Encoding'],
    ['vary', 'accept-encoding', 'accept-encoding'],
    ['vary', '*', '*'],
    ['etag', '"a"', 'W/"a"'],
    ['etag', 'W/"a"', 'W/"a"'],
  ]) {
    const reply = await ask(`GET /?content-length=5000&${name}=${encodeURIComponent(given)}`, GZIP)
    assert.deepEqual([reply.headers[name], decoded(reply)], [sent, PAGE])
  }
})

for (const [name, way] of Object.entries(WAYS)) {
  test(`a file ${name} is compressed, but not its ranges, and still revalidates`, async (t) => {
    const files = { 'public/small.txt': PAGE, 'public/large.txt': prose(3 * MiB) }
    const { ask } = await serveFolder(t, way, files, {}, { compression: true })
    for (const [file, content] of Object.entries(files)) {
      const path = file.slice('public'.length)
      const reply = await ask(`GET ${path}`, GZIP)
      const { etag, 'accept-ranges': ranges, 'content-encoding': coding } = reply.headers
      assert.deepEqual([coding, etag.slice(0, 2), ranges, decoded(reply) === content], ['gzip', 'W/', undefined, true])

      const head = (await ask(`HEAD ${path}`, GZIP)).headers
      for (const field of ['content-encoding', 'content-length', 'etag', 'vary']) {
        assert.equal(head[field], reply.headers[field], field)
      }
      const again = await ask(`GET ${path}`, accepting('gzip', { 'If-None-Match': etag }))
      assert.deepEqual([again.status, again.headers.etag, again.headers.vary], [304, etag, 'Accept-Encoding'])
      const part = await ask(`GET ${path}`, accepting('gzip', { Range: 'bytes=0-2999' }))
      assert.deepEqual([part.status, part.text], [206, content.slice(0, 3000)])
      assert.equal((await ask(`GET ${path}`, accepting('gzip', { Range: 'bytes=9-', 'If-Range': etag }))).status, 200)
    }
  })
}

test('a changed file loses its compressed forms, and a huge one has none', async (t) => {
  const { ask, folder } = await serveFolder(t, () => {}, { 'public/a.txt': PAGE }, {}, { compression: true })
  assert.equal(decoded(await ask('GET /a.txt', GZIP)), PAGE)
  fs.writeFileSync(`${folder}/public/a.txt`, prose(6000))
  await until(async () => decoded(await ask('GET /a.txt', GZIP)) === prose(6000))
  fs.truncateSync(`${folder}/public/a.txt`, 33 * MiB)
  await until(async () => (await ask('HEAD /a.txt', GZIP)).headers['content-length'] === String(33 * MiB))
})

test('a bad option names itself', () => {
  for (const compression of ['gzip', { encodings: ['lzma'] }, { threshold: '1kb' }, { level: 9 }, { types: ['a*b'] }]) {
    assert.throws(() => new App({ compression }), { code: 'UNODE_INVALID_OPTION', message: /"compression/ })
  }
})

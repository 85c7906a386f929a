'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const zlib = require('node:zlib')
const { Hono } = require('hono')
const { etag } = require('hono/etag')
const { ServeStatic, serveStatic } = require('unode-rs/fetch')
const { until } = require('../support/client')
const { serveFetch } = require('../support/fetch')
const { SCRIPT, publicFolder } = require('../support/public-folder')

const serveFolder = (t, options) => serveFetch(t, serveStatic(publicFolder(t), options))
const accepting = (codings) => ({ headers: { 'accept-encoding': codings } })

test('it answers a plain Request with no server at all', async (t) => {
  const root = publicFolder(t)
  const files = new ServeStatic({ cwd: path.dirname(root), root: 'public' }).middleware()
  const response = await files(new Request('http://a.test/app.js?v=1'))
  assert.deepEqual([await response.clone().text(), await response.text()], [SCRIPT, SCRIPT])
  assert.equal(
    await (await files(new Request('http://a.test/app.js', { headers: { range: 'bytes=4-4' } }))).text(),
    'a',
  )
  assert.equal((await files(new Request('http://a.test/none'))).status, 404)
  assert.equal(await serveStatic(root, { fallthrough: true })(new Request('http://a.test/none')), undefined)
})

// Only the engine compresses, so a compressed reply shows that it sent the bytes.
test('with globals false, the engine still sends the file', async (t) => {
  const { ask } = await serveFetch(t, serveStatic(publicFolder(t)), { globals: false })
  assert.equal(String(zlib.gunzipSync((await ask('GET /app.js', accepting('gzip'))).bytes)), SCRIPT)
})

test('by default a file has its type, validators, ranges and nosniff, and a folder has no index', async (t) => {
  const { ask } = await serveFolder(t)
  const { headers, text } = await ask('GET /app.js')
  assert.deepEqual([text, headers['x-content-type-options'], headers['cache-control']], [SCRIPT, 'nosniff', undefined])
  assert.match(headers['content-type'], /javascript/)
  assert.equal((await ask('GET /app.js', { headers: { 'if-modified-since': headers['last-modified'] } })).status, 304)
  assert.equal((await ask('GET /app.js', { headers: { 'if-none-match': headers.etag } })).status, 304)
  const part = await ask('GET /app.js', { headers: { range: 'bytes=0-2' } })
  assert.deepEqual([part.status, part.text, part.headers['content-range']], [206, 'let', 'bytes 0-2/4000'])
  assert.equal((await ask('GET /app.js', { headers: { range: 'bytes=5000-' } })).status, 416)
  assert.equal((await ask('HEAD /app.js')).headers['content-length'], '4000')
  assert.equal((await ask(`GET /${encodeURIComponent('50% 東京#.txt')}`)).text, 'odd')
  assert.equal((await ask('GET /')).status, 404)
})

test('each switch turns its header off', async (t) => {
  const { ask } = await serveFolder(t, {
    lastModified: false,
    nosniff: false,
    range: false,
    etag: false,
    encodings: false,
  })
  const { status, headers } = await ask('GET /app.js', { headers: { range: 'bytes=0-2', 'accept-encoding': 'gzip' } })
  assert.deepEqual(
    [status, Object.keys(headers).sort()],
    [200, ['connection', 'content-length', 'content-type', 'date']],
  )
})

test('encodings are chosen in the order given', async (t) => {
  const byDefault = await (await serveFolder(t)).ask('GET /app.js', accepting('deflate, gzip, br'))
  assert.equal(String(zlib.brotliDecompressSync(byDefault.bytes)), SCRIPT)
  assert.match(byDefault.headers.vary, /accept-encoding/i)
  const chosen = await (await serveFolder(t, { encodings: ['deflate', 'br'] })).ask(
    'GET /app.js',
    accepting('br, deflate'),
  )
  assert.equal(String(zlib.inflateSync(chosen.bytes)), SCRIPT)
})

test('index, normalize, rewrite and Cache-Control', async (t) => {
  const rewrite = (name) => name.replace('/old.js', 'app.js')
  const { ask } = await serveFolder(t, { index: true, normalize: '/static', rewrite, maxAge: 60, immutable: true })
  const pages = {
    '/static': '<p>home',
    '/static/docs': '<p>docs',
    '/static/docs/': '<p>docs',
    '/static/old.js': SCRIPT,
  }
  for (const [target, page] of Object.entries(pages)) assert.equal((await ask(`GET ${target}`)).text, page, target)
  assert.equal((await ask('GET /static/')).headers['cache-control'], 'public, max-age=60, immutable')
  assert.equal((await ask('GET /staticapp.js')).status, 404)
})

test('nothing hidden or outside the root is served, even through rewrite', async (t) => {
  const { ask } = await serveFolder(t, { rewrite: (name) => name.replace('up', '..') })
  for (const target of ['/../private.txt', '/..%2fprivate.txt', '/up/private.txt', '/.env', '/%', '/app.js%00']) {
    assert.equal((await ask(`GET ${target}`)).status, 404, target)
  }
})

test('a guard on a path cannot be passed by spelling the path another way', async (t) => {
  const app = new Hono().use('/admin/*', async (c) => c.text('no', 401)).use(serveStatic(publicFolder(t)))
  const { ask } = await serveFetch(t, app)
  for (const target of [
    '/admin%2Fkey.txt',
    '//admin/key.txt',
    '/%61dmin/key.txt',
    '/x/../admin/key.txt',
    '/admin\\key.txt',
  ]) {
    assert.ok([401, 404].includes((await ask(`GET ${target}`)).status), target)
  }
})

test('other methods get 405 for a file, or fall through', async (t) => {
  const { ask } = await serveFolder(t)
  const refused = await ask('POST /app.js')
  assert.deepEqual([refused.status, refused.headers.allow], [405, 'GET, HEAD, OPTIONS'])
  assert.equal((await ask('OPTIONS /app.js')).status, 204)
  const app = new Hono().use(serveStatic(publicFolder(t), { fallthrough: true })).all('*', (c) => c.text('app'))
  const behind = await serveFetch(t, app)
  for (const line of ['POST /app.js', 'GET /none']) assert.equal((await behind.ask(line)).text, 'app')
})

test("found and notFound get Hono's context and the path on disk", async (t) => {
  const root = publicFolder(t)
  const found = (c, file) => c.header('x-content-type-options', path.relative(root, file))
  const notFound = async (c, file) => c.text(path.relative(root, file), 404)
  const { ask } = await serveFetch(t, new Hono().use(serveStatic(root, { found, notFound })))
  assert.equal((await ask('GET /app.js')).headers['x-content-type-options'], 'app.js')
  const missing = await ask('GET /none.js')
  assert.deepEqual([missing.status, missing.text], [404, 'none.js'])
})

test('middleware may read the bytes of a file', async (t) => {
  const app = new Hono().use(etag()).use(serveStatic(publicFolder(t), { etag: false }))
  const { headers, text } = await (await serveFetch(t, app)).ask('GET /app.js')
  assert.deepEqual(
    [text, headers.etag],
    [SCRIPT, `"${require('node:crypto').createHash('sha1').update(SCRIPT).digest('hex')}"`],
  )
})

test('with cache, a file that changes is served anew', async (t) => {
  const root = publicFolder(t)
  const { ask } = await serveFetch(t, serveStatic(root, { cache: true, max: 2, maxSize: 100_000 }))
  assert.equal((await ask('GET /app.js')).text, SCRIPT)
  fs.writeFileSync(path.join(root, 'app.js'), 'new')
  await until(async () => (await ask('GET /app.js')).text === 'new')
})

for (const [options, kept] of [
  [{}, 'abc'],
  [{ cache: false }, ''],
  [{ cache: true, max: 2 }, 'bc'],
  [{ cache: true, maxSize: 2 }, 'ab'],
]) {
  test(`with ${JSON.stringify(options)}, the files that stay in memory are '${kept}'`, async (t) => {
    const root = publicFolder(t)
    const files = serveStatic(root, options)
    const responses = new Map()
    for (const name of 'abc') {
      fs.writeFileSync(path.join(root, name), name.repeat(responses.size + 1))
      responses.set(name, await files(new Request(`http://a.test/${name}`)))
      fs.rmSync(path.join(root, name))
    }
    const outcomes = await Promise.allSettled([...responses.values()].map((response) => response.text()))
    assert.equal(outcomes.map(({ value }) => value?.[0]).join(''), kept)
  })
}

test('a missing root or a wrong option throws at once', (t) => {
  const root = publicFolder(t)
  for (const args of [[path.join(root, 'none')], [root, { encodings: ['lzma'] }], [root, { max: -1 }], [7]]) {
    assert.throws(() => serveStatic(...args), { code: 'UNODE_INVALID_OPTION' })
  }
})

'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { describe, test } = require('node:test')
const { gunzipSync } = require('node:zlib')
const { head, sleep, until } = require('../support/client')
const { VERSIONS, serve, sideBySide } = require('../support/express')
const { temporaryFolder } = require('../support/folder')

const FILES = {
  'secret.txt': 'secret',
  'public/index.html': '<p>home</p>',
  'public/app.js': 'let a = 1\n'.repeat(100),
  'public/empty.txt': '',
  'public/large.bin': Buffer.alloc(3_000_000, 'abcdefg'),
  'public/größe 100%.css': 'p {}',
  'public/page.html': 'page',
  'public/.env': 'hidden',
  'public/.well-known/key': 'key',
  'public/docs/index.html': 'docs',
  'public/docs/start.txt': 'start',
  'public/bare/note.unknownkind': 'note',
}
const PATHS = [
  ...['', '/', '/app.js', '/app.js?v=1', '/app.js/', '/empty.txt', '/page', '/missing', '/docs', '/docs/', '/bare/'],
  ...[
    '/gr%C3%B6%C3%9Fe%20100%25.css',
    '/bare/note.unknownkind',
    '/.env',
    '/.well-known/key',
    '//app.js',
    '/%zz',
    '/%00',
  ],
  ...[
    '/../secret.txt',
    '/%2e%2e/secret.txt',
    '/..%2fsecret.txt',
    '/docs/../app.js',
    '/docs%2fstart.txt',
    '/..%5csecret.txt',
  ],
]
const STATIC_OPTIONS = [
  undefined,
  { maxAge: '1d', immutable: true, extensions: ['html'], index: ['start.txt', 'index.html'], dotfiles: 'allow' },
  { etag: false, lastModified: false, cacheControl: false, acceptRanges: false, index: false, redirect: false },
  {
    fallthrough: false,
    setHeaders: (res, file, stat) => res.set('X-File', encodeURI(`${file} ${stat.ino}`)).type('txt'),
  },
]

function conditionsFor({ etag, 'last-modified': modified }) {
  const past = new Date(0).toUTCString()
  return [
    ...['bytes=2-5', 'bytes=-3', 'bytes=0-1,5-6', 'bytes=99999999-', 'lines=1'].map((range) => ({ range })),
    ...[etag, '"other"', past].map((validator) => ({ range: 'bytes=1-2', 'if-range': validator })),
    ...['if-none-match', 'if-match'].flatMap((name) => [{ [name]: etag }, { [name]: '"other"' }]),
    ...['if-modified-since', 'if-unmodified-since'].flatMap((name) => [{ [name]: modified }, { [name]: past }]),
  ]
}

/** `sendFile` leaves a file that has only just changed to Express. */
const settle = () => sleep(150)

async function publicFolder(t) {
  const root = path.join(temporaryFolder(t, FILES), 'public')
  await settle()
  return root
}

for (const version of VERSIONS) {
  const { ours } = version

  describe(`files on ${version.name}`, () => {
    test('`static` answers every kind of path as Express does, under each set of options', async (t) => {
      const root = await publicFolder(t)
      const ask = await sideBySide(t, version, (app, express) => {
        for (const [index, options] of STATIC_OPTIONS.entries()) app.use(`/${index}`, express.static(root, options))
      })
      for (const index of STATIC_OPTIONS.keys()) {
        const replies = await Promise.all(PATHS.map((path) => ask(`GET /${index}${path}`)))
        assert.ok(replies.every(({ text }) => text !== 'secret'))
        for (const method of ['GET', 'HEAD', 'POST']) await ask(`${method} /${index}/app.js`)
      }
      assert.ok((await ask('GET /0/large.bin')).bytes.equals(FILES['public/large.bin']))
    })

    test('ranges and conditions are answered as Express does', async (t) => {
      const root = await publicFolder(t)
      const ask = await sideBySide(t, version, (app, express) => {
        app.use(express.static(root)).get('/sent', (_req, res) => res.sendFile('app.js', { root }))
      })
      for (const line of ['GET /app.js', 'GET /sent']) {
        const replies = await Promise.all(
          conditionsFor((await ask(line)).headers).map((headers) => ask(line, { headers })),
        )
        assert.deepEqual([...new Set(replies.map(({ status }) => status))].sort(), [200, 206, 304, 412, 416])
      }
    })

    test('`sendFile` and `download` answer as Express does', async (t) => {
      const root = await publicFolder(t)
      const file = path.join(root, 'app.js')
      const calls = [
        (res) => res.sendFile(file),
        (res) => res.status(404).type('txt').set('ETag', '"mine"').sendFile(file),
        (res) => res.sendFile(file, { maxAge: Number.POSITIVE_INFINITY, headers: { 'X-A': '1' } }),
        (res) => res.sendFile(file, { maxAge: 5000, etag: false, headers: { 'Cache-Control': 'no-store' } }),
        (res) => res.sendFile(file, { start: 2, end: 4 }),
        (res) => [res.sendFile(file), res.status(201).set('X-After', '1')],
        (res) => res.sendFile('größe 100%.css', { root }),
        (res) => res.download(file, 'naïve.js'),
        ...['missing', 'docs', 'docs/', '.env', '../secret.txt'].map((name) => (res) => res.sendFile(name, { root })),
        (res) => res.sendFile('relative.txt'),
        (res) => res.sendFile(`${file}.gone`, (error) => res.json([error.code, error.status])),
      ]
      const ask = await sideBySide(t, version, (app) => app.get('/:call', (req, res) => calls[req.params.call](res)))
      for (const index of calls.keys()) await ask(`GET /${index}`)
      await ask('HEAD /0')
    })

    test('the engine sends the bytes, unless middleware has to see them', async (t) => {
      const root = await publicFolder(t)
      const app = ours().use('/watched', (_req, res, next) => {
        const { write } = res
        res.write = (piece) => write.call(res, piece.toString().toUpperCase())
        next()
      })
      app
        .use(['/plain', '/watched'], ours.static(root))
        .get('/sent', (_req, res) => res.sendFile('page.html', { root }))
      const { ask } = await serve(t, app)
      const streams = t.mock.method(fs, 'createReadStream')
      assert.equal((await ask('GET /plain/page.html')).text, 'page')
      assert.equal((await ask('GET /plain/page.html', { headers: { Range: 'bytes=1-2' } })).text, 'ag')
      assert.equal((await ask('GET /sent')).text, 'page')
      assert.equal(streams.mock.callCount(), 0)
      assert.equal((await ask('GET /watched/page.html')).text, 'PAGE')
    })

    test('a file that is rewritten just before `sendFile` goes out new, and may be deleted in the callback', async (t) => {
      const file = path.join(temporaryFolder(t), 'report.txt')
      const outcomes = []
      const app = ours().get('/:text', (req, res) => {
        fs.writeFileSync(file, req.params.text)
        res.sendFile(file, (error) => {
          if (req.params.text === 'last') fs.unlinkSync(file)
          outcomes.push(error)
        })
      })
      const { ask } = await serve(t, app)
      for (const text of ['one', 'two', 'two', 'longer', 'last']) assert.equal((await ask(`GET /${text}`)).text, text)
      await until(() => outcomes.length === 5)
      assert.deepEqual(outcomes, Array(5).fill(undefined))
    })

    test("`sendFile`'s callback hears of a whole transfer and of a refused range, once each", async (t) => {
      const root = await publicFolder(t)
      const outcomes = []
      const app = ours().get('/', (_req, res) => {
        res.sendFile('page.html', { root }, (error) => outcomes.push(error?.status) && error && res.end())
      })
      const { ask } = await serve(t, app)
      assert.equal((await ask('GET /')).text, 'page')
      await until(() => outcomes.length === 1)
      await ask('GET /', { headers: { Range: 'bytes=99-' } })
      assert.deepEqual(outcomes, [undefined, 416])
    })

    test('`engine.compression` compresses files and replies alike', async (t) => {
      const app = ours({ engine: { compression: { threshold: 100 } } }).use(ours.static(await publicFolder(t)))
      const { ask } = await serve(
        t,
        app.get('/sent', (_req, res) => res.send(FILES['public/app.js'])),
      )
      for (const line of ['GET /app.js', 'GET /sent']) {
        const headers = { 'Accept-Encoding': 'gzip' }
        const reply = await ask(line, { headers })
        assert.equal(gunzipSync(reply.bytes).toString(), FILES['public/app.js'])
        assert.equal((await ask(line, { headers: { ...headers, 'If-None-Match': reply.headers.etag } })).status, 304)
      }
    })

    test('`static` follows a file that appears, changes and goes', async (t) => {
      const root = temporaryFolder(t)
      const { ask } = await serve(t, ours().use(ours.static(root)))
      assert.equal((await ask('GET /a.txt')).status, 404)
      for (const text of ['one', 'two', 'longer']) {
        fs.writeFileSync(path.join(root, 'a.txt'), text)
        await until(async () => (await ask('GET /a.txt')).text === text)
      }
      fs.unlinkSync(path.join(root, 'a.txt'))
      await until(async () => (await ask('GET /a.txt')).status === 404)
    })

    test("a client that leaves is reported to `sendFile`'s callback", async (t) => {
      const file = path.join(temporaryFolder(t, { 'huge.bin': '' }), 'huge.bin')
      fs.truncateSync(file, 200_000_000)
      await settle()
      const outcomes = []
      const app = ours().get('/', (_req, res) => res.sendFile(file, (error) => outcomes.push(error?.code)))
      const { socket } = (await (await serve(t, app)).connect()).send(head('GET /'))
      socket.once('data', () => socket.destroy())
      await until(() => outcomes.length > 0)
      assert.deepEqual(outcomes, ['ECONNABORTED'])
    })
  })
}

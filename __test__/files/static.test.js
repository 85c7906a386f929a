'use strict'

const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const { describe, test } = require('node:test')
const { serveStatic } = require('unode-rs')
const { serveApp } = require('../support/app')
const { WAYS, serveFolder } = require('../support/files')
const { temporaryFolder } = require('../support/folder')

const SITE = {
  'public/index.html': 'home',
  'public/docs/index.html': 'docs',
  'public/bare/a.txt': 'a',
  'public/.env': 'secret',
  'public/.git/config': 'secret',
  'public/.well-known/security.txt': 'contact',
  'public-old/private.txt': 'secret',
  'private.txt': 'secret',
}
const onUnix = { skip: process.platform === 'win32' }

async function assertMissing(ask, paths) {
  for (const path of paths) assert.ok([400, 404].includes((await ask(`GET ${path}`)).status), path)
}

for (const [name, way] of Object.entries(WAYS)) {
  describe(`a static route ${name}`, () => {
    test('gives each file its type', async (t) => {
      const types = {
        'a.mjs': 'text/javascript; charset=utf-8',
        'b.CSS': 'text/css; charset=utf-8',
        'c.js.map': 'application/json',
        'd.wasm': 'application/wasm',
        'e.svg': 'image/svg+xml',
        'f.woff2': 'font/woff2',
        'g.avif': 'image/avif',
        'h.webmanifest': 'application/manifest+json',
        html: 'application/octet-stream',
      }
      const { ask } = await serveFolder(t, way, Object.fromEntries(Object.keys(types).map((n) => [`public/${n}`, n])))
      for (const [file, type] of Object.entries(types)) {
        const { text, headers } = await ask(`GET /${file}?v=1`)
        assert.deepEqual([text, headers['content-type'], headers['x-content-type-options']], [file, type, 'nosniff'])
      }
    })

    test('decodes a name once, and sends an empty file', async (t) => {
      const files = { 'a b': '1', 'a%20b': '2', 'a+b': '3', '東京.txt': '4', empty: '' }
      const { ask } = await serveFolder(
        t,
        way,
        Object.fromEntries(Object.entries(files).map(([n, c]) => [`public/${n}`, c])),
      )
      for (const [file, content] of Object.entries(files)) {
        const { status, text } = await ask(`GET /${encodeURIComponent(file)}`)
        assert.deepEqual([status, text], [200, content], file)
      }
      assert.equal((await ask(Buffer.from('GET /東京.txt').toString('latin1'))).text, '4')
      assert.equal((await ask('HEAD /empty')).headers['content-length'], '0')
    })

    test('serves the index of a folder, and redirects to its slash on this host', async (t) => {
      const { ask } = await serveFolder(t, way, SITE)
      assert.deepEqual([(await ask('GET /')).text, (await ask('GET /docs/')).text], ['home', 'docs'])
      for (const [path, location] of Object.entries({ '/docs?a=1': '/docs/?a=1', '///docs': '/docs/' })) {
        const { status, headers } = await ask(`GET ${path}`)
        assert.deepEqual([status, headers.location], [301, location])
      }
      await assertMissing(ask, ['/bare', '/bare/', '/bare/a.txt/', '/bare/a.txt/b', `/${'x'.repeat(300)}`])
    })

    test('takes other index names, or none', async (t) => {
      const named = await serveFolder(t, way, SITE, { index: ['b.txt', 'a.txt'], redirect: false })
      assert.equal((await named.ask('GET /bare')).text, 'a')
      await assertMissing((await serveFolder(t, way, SITE, { index: false })).ask, ['/', '/docs'])
    })

    test('serves nothing outside its root', async (t) => {
      const { ask, folder } = await serveFolder(t, way, SITE, { dotfiles: true })
      const ups = ['..', '%2e%2e', '.%2E', 'docs/../..', '%252e%252e', '%c0%ae%c0%ae']
      const paths = ups.flatMap((up) => ['/', '%2f', '%5c', '\\'].map((slash) => `/${up}${slash}private.txt`))
      await assertMissing(ask, [...paths, '/../public-old/private.txt', `/${folder}/private.txt`, '/index.html%00'])
    })

    test('follows a link only if it ends inside the root, which may itself be one', onUnix, async (t) => {
      const { ask, folder } = await serveFolder(t, way, { 'v1/a.txt': 'one', 'v2/a.txt': 'two', 'v1-old/b': 'secret' })
      const links = { public: 'v1', 'v1/in': `${folder}/v1/a.txt`, 'v1/out': '../v1-old/b', 'v1/up': '..', 'v1/o': 'o' }
      for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, `${folder}/${link}`)
      execFileSync('mkfifo', [`${folder}/v1/pipe`])
      assert.equal((await ask('GET /in')).text, 'one')
      await assertMissing(ask, ['/out', '/up/v2/a.txt', '/o', '/pipe'])
      fs.rmSync(`${folder}/v1/in`)
      fs.symlinkSync('../v1-old/b', `${folder}/v1/in`)
      await assertMissing(ask, ['/in'])
    })

    test('hides dotfiles but for .well-known, unless asked', async (t) => {
      const { ask } = await serveFolder(t, way, SITE, { fallback: 'index.html' })
      await assertMissing(ask, ['/.env', '/%2eenv', '/.git/config', '/.well-known/../.env'])
      assert.equal((await ask('GET /.well-known/security.txt')).text, 'contact')
      assert.equal((await (await serveFolder(t, way, SITE, { dotfiles: true })).ask('GET /.env')).text, 'secret')
    })

    test('takes a prefix off at a whole segment', async (t) => {
      const { ask } = await serveFolder(t, way, SITE, { normalize: '/static/' })
      assert.equal((await ask('GET /static/bare/a.txt')).text, 'a')
      assert.equal((await ask('GET /static')).headers.location, '/static/')
      await assertMissing(ask, ['/bare/a.txt', '/staticbare/a.txt', '/static-old/private.txt'])
    })

    test('gives the fallback for pages but not for assets, and never to be kept', async (t) => {
      const { ask } = await serveFolder(t, way, SITE, { fallback: 'index.html', maxAge: 60_000 })
      const { status, text, headers } = await ask('GET /users/7')
      assert.deepEqual([status, text, headers['cache-control']], [200, 'home', 'no-cache'])
      assert.equal((await ask('GET /users/j.doe', { headers: { Accept: 'text/html,*/*' } })).text, 'home')
      assert.equal((await ask('GET /bare/a.txt')).text, 'a')
      await assertMissing(ask, ['/app.1234.js'])
    })

    test('leaves a miss to notFound, or without fallthrough to onError', async (t) => {
      const setUp = (app) => {
        way(app)
        app.notFound(() => 'not found').onError((error) => error.code)
      }
      for (const [fallthrough, expected] of [
        [true, 'not found'],
        [false, 'UNODE_FILE_NOT_FOUND'],
      ]) {
        const { ask } = await serveFolder(t, setUp, SITE, { fallthrough })
        for (const attempt of ['from the disk', 'from the cache']) {
          const { status, text } = await ask('GET /gone')
          assert.deepEqual([status, text], [404, expected], attempt)
        }
      }
    })
  })
}

test('as middleware it passes on what it does not have, and keeps the headers set before it', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': 'a', 'a.txt.gz': 'packed' })
  const { ask } = await serveApp(t, (app) => {
    app.use((_req, res, next) => {
      res.header('vary', 'Origin').header('cache-control', 'private').header('content-length', 9).setCookie('a', '1')
      next()
    })
    app.use(serveStatic(folder)).all('/:name', (req) => `${req.method} ${req.params.name}`)
  })
  const { text, headers } = await ask('GET /a.txt')
  assert.deepEqual(
    [text, headers.vary, headers['cache-control'], headers['set-cookie'].length],
    ['a', 'Origin, Accept-Encoding', 'private', 1],
  )
  assert.deepEqual([(await ask('GET /b')).text, (await ask('POST /a.txt')).text], ['GET b', 'POST a.txt'])
})

test('without fallthrough other methods get 405', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': 'a' })
  const { ask } = await serveApp(t, (app) => app.all('/*', serveStatic(folder, { fallthrough: false })))
  const { status, headers } = await ask('DELETE /a.txt')
  assert.deepEqual([status, headers.allow], [405, 'GET, HEAD'])
})

test('a bad folder or option throws at once', () => {
  for (const folder of [undefined, '', 'a\0b'])
    assert.throws(() => serveStatic(folder), { code: 'UNODE_INVALID_ARGUMENT' })
  for (const options of [{ maxage: 1 }, { maxAge: '1d' }, { fallback: '../a' }, { index: [1] }, { normalize: '/5%' }]) {
    assert.throws(() => serveStatic('.', options), { code: 'UNODE_INVALID_OPTION' }, JSON.stringify(options))
  }
})

'use strict'
// Middleware that writes, changes or watches the reply.

const assert = require('node:assert/strict')
const path = require('node:path')
const { describe, test } = require('node:test')
const { brotliDecompressSync, gunzipSync } = require('node:zlib')
const { until } = require('../../support/client')
const { sideBySide } = require('../../support/express')
const { temporaryFolder } = require('../../support/folder')
const { VERSIONS } = require('./versions')

const PAGE = 'The same line again.\n'.repeat(5000)
const hello = (_req, res) => res.send('hello')
const without = (...names) => ({
  scrub(reply) {
    for (const name of names) reply.headers[name] &&= 'present'
    return reply
  },
})

for (const version of VERSIONS) {
  describe(version.name, () => {
    test('compression', async (t) => {
      const root = temporaryFolder(t, { 'page.txt': PAGE })
      const ask = await sideBySide(t, version, (app, express) => {
        app.use(require('compression')(), express.static(root)).get('/small', hello)
        app.get('/sent', (_req, res) => res.type('txt').send(PAGE))
        app.get('/file', (_req, res) => res.sendFile(path.join(root, 'page.txt')))
      })
      for (const line of ['GET /sent', 'GET /page.txt', 'GET /file']) {
        for (const [coding, inflate] of Object.entries({
          gzip: gunzipSync,
          br: brotliDecompressSync,
          identity: String,
        })) {
          assert.equal(`${inflate((await ask(line, { headers: { 'Accept-Encoding': coding } })).bytes)}`, PAGE)
        }
      }
      assert.equal((await ask('GET /small', { headers: { 'Accept-Encoding': 'gzip' } })).text, 'hello')
    })

    test('serve-static and serve-index', async (t) => {
      const root = temporaryFolder(t, { 'docs/page.txt': PAGE, 'docs/b.txt': 'b' })
      const ask = await sideBySide(t, version, (app) => {
        app.use('/files', require('serve-static')(root), require('serve-index')(root))
      })
      assert.equal((await ask('GET /files/docs/page.txt')).text, PAGE)
      assert.equal((await ask('GET /files/docs/page.txt', { headers: { Range: 'bytes=4-7' } })).text, 'same')
      assert.match((await ask('GET /files/docs/')).text, /href="\/files\/docs\/page.txt"/)
      const listing = await ask('GET /files/docs/', { headers: { Accept: 'application/json' } })
      assert.deepEqual(listing.json(), ['b.txt', 'page.txt'])
    })

    test('cors', async (t) => {
      const origin = 'https://shop.test'
      const setUp = (app) => app.use(require('cors')({ origin: [origin] })).get('/', hello)
      // It gives its 204 a Content-Length, which HTTP forbids there and the engine leaves out.
      const scrub = (reply) => ({
        ...reply,
        headers: { ...reply.headers, ...(reply.status === 204 && { 'content-length': '0' }) },
      })
      const ask = await sideBySide(t, version, setUp, { scrub })
      assert.equal((await ask('GET /', { headers: { origin } })).headers['access-control-allow-origin'], origin)
      assert.equal(
        (await ask('OPTIONS /', { headers: { origin, 'Access-Control-Request-Method': 'PUT' } })).status,
        204,
      )
    })

    test('helmet', async (t) => {
      const ask = await sideBySide(t, version, (app) => app.use(require('helmet')()).get('/', hello))
      const { headers } = await ask('GET /')
      assert.deepEqual([headers['x-frame-options'], headers['x-powered-by']], ['SAMEORIGIN', undefined])
    })

    test('errorhandler', async (t) => {
      const error = Object.assign(new Error('broken'), { status: 502, stack: 'Error: broken' })
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', (_req, _res, next) => next(error)).use(require('errorhandler')({ log: false }))
      })
      for (const accept of ['text/html', 'application/json', 'text/plain']) {
        const { status, text } = await ask('GET /', { headers: { accept } })
        assert.deepEqual([status, text.includes('broken')], [502, true])
      }
    })

    test('response-time', async (t) => {
      const root = temporaryFolder(t, { 'a.txt': 'a' })
      const setUp = (app, express) => app.use(require('response-time')(), express.static(root)).get('/sent', hello)
      const ask = await sideBySide(t, version, setUp, without('x-response-time'))
      for (const line of ['GET /sent', 'GET /a.txt'])
        assert.match((await ask(line)).headers['x-response-time'], /^[\d.]+ms$/)
    })

    test('express-rate-limit', async (t) => {
      const { rateLimit } = require('express-rate-limit')
      const setUp = (app) => app.use(rateLimit({ limit: 2, windowMs: 600_000 })).get('/', hello)
      const ask = await sideBySide(t, version, setUp, without('x-ratelimit-reset', 'retry-after'))
      for (const status of [200, 200, 429]) assert.equal((await ask('GET /')).status, status)
    })

    test('morgan', async (t) => {
      const root = temporaryFolder(t, { 'a.txt': 'abc' })
      const lines = []
      const format =
        ':remote-addr :method :url HTTP/:http-version :status :res[content-length] :referrer :response-time[0]'
      const ask = await sideBySide(t, version, (app, express) => {
        const stream = { write: (line) => lines.push(line.replace(/\d+\n/, 'timed')) }
        app.use(require('morgan')(format, { stream }), express.static(root)).get('/sent', hello)
      })
      for (const [path, length] of [
        ['/sent', 5],
        ['/a.txt', 3],
      ]) {
        await ask(`GET ${path}`, { headers: { Referer: '/from' } })
        await until(() => lines.length === 3)
        assert.deepEqual(lines.splice(0), Array(3).fill(`127.0.0.1 GET ${path} HTTP/1.1 200 ${length} /from timed`))
      }
    })

    test('swagger-ui-express', async (t) => {
      const swagger = require('swagger-ui-express')
      const document = { openapi: '3.0.0', info: { title: 'Notes', version: '1' }, paths: {} }
      const ask = await sideBySide(t, version, (app) => app.use('/docs', swagger.serve, swagger.setup(document)))
      assert.equal((await ask('GET /docs')).status, 301)
      assert.match((await ask('GET /docs/')).text, /swagger-ui-bundle/)
      assert.match((await ask('GET /docs/swagger-ui-init.js')).text, /Notes/)
      assert.equal((await ask('GET /docs/swagger-ui.css')).status, 200)
    })

    test('better-sse', async (t) => {
      const { createSession } = require('better-sse')
      let disconnected = 0
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', async (req, res) => {
          const session = await createSession(req, res, { keepAlive: null })
          session.on('disconnected', () => disconnected++).push('first', 'note', '1')
          setTimeout(() => session.push({ n: 2 }, 'note', '2') && setTimeout(() => res.end(), 20), 20)
        })
      })
      assert.match((await ask('GET /')).text, /data:"first"[\s\S]*data:\{"n":2\}/)
      await until(() => disconnected === 3)
    })
  })
}

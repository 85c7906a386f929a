'use strict'
// Middleware that reads or redirects the request.

const assert = require('node:assert/strict')
const { createHash } = require('node:crypto')
const { describe, test } = require('node:test')
const { gzipSync } = require('node:zlib')
const { sideBySide } = require('../../support/express')
const { VERSIONS, express4 } = require('./versions')

const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')
const asJson = (value) => ({ headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(value) })

async function upload(bytes) {
  const form = new FormData()
  form.set('title', 'größe')
  form.set('file', new Blob([bytes]), 'photo.png')
  const encoded = new Response(form)
  return { headers: Object.fromEntries(encoded.headers), body: Buffer.from(await encoded.arrayBuffer()) }
}
const UPLOADS = [Buffer.from('tiny'), Buffer.alloc(2_000_000, '\r\n--')]

for (const version of VERSIONS) {
  describe(version.name, () => {
    test('body-parser', async (t) => {
      const { json, urlencoded } = require('body-parser')
      const ask = await sideBySide(t, version, (app) => {
        app.post('/', json({ limit: '1kb' }), urlencoded({ extended: true }), (req, res) => res.json(req.body))
      })
      assert.deepEqual((await ask('POST /', asJson({ a: 'é' }))).json(), { a: 'é' })
      assert.equal((await ask('POST /', asJson(['x'.repeat(2000)]))).status, 413)
      const headers = { 'Content-Type': 'application/x-www-form-urlencoded', 'Content-Encoding': 'gzip' }
      assert.deepEqual((await ask('POST /', { headers, body: gzipSync('a[b]=1') })).json(), { a: { b: '1' } })
    })

    test('cookie-parser', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.use(require('cookie-parser')('secret'))
        app.get('/', (req, res) => res.cookie('user', 'ada', { signed: true }).json([req.cookies, req.signedCookies]))
      })
      const [signed] = (await ask('GET /')).headers['set-cookie'][0].split(';')
      const reply = await ask('GET /', { headers: { Cookie: `theme=dark; ${signed}` } })
      assert.deepEqual(reply.json(), [{ theme: 'dark' }, { user: 'ada' }])
    })

    test('method-override', async (t) => {
      const override = require('method-override')
      const ask = await sideBySide(t, version, (app) => {
        app.use(override('X-HTTP-Method-Override'), override('_method'))
        app.delete('/', (req, res) => res.send(`${req.originalMethod} as ${req.method}`))
      })
      assert.equal((await ask('POST /?_method=DELETE')).text, 'POST as DELETE')
      assert.equal((await ask('POST /', { headers: { 'X-HTTP-Method-Override': 'DELETE' } })).text, 'POST as DELETE')
    })

    test('multer', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.post('/', require('multer')().single('file'), ({ body, file }, res) => {
          res.json([body.title, file.originalname, digest(file.buffer)])
        })
      })
      for (const bytes of UPLOADS) {
        assert.deepEqual((await ask('POST /', await upload(bytes))).json(), ['größe', 'photo.png', digest(bytes)])
      }
    })

    test('express-fileupload', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.post('/', require('express-fileupload')({ uploadTimeout: 0 }), ({ body, files: { file } }, res) => {
          res.json([body.title, file.name, digest(file.data)])
        })
      })
      for (const bytes of UPLOADS) {
        assert.deepEqual((await ask('POST /', await upload(bytes))).json(), ['größe', 'photo.png', digest(bytes)])
      }
    })

    test('express-subdomain', async (t) => {
      const ask = await sideBySide(t, version, (app, express) => {
        const api = express.Router().get('/', (_req, res) => res.send('api'))
        app.use(require('express-subdomain')('api', api)).get('/', (_req, res) => res.send('main'))
      })
      assert.equal((await ask('GET /', { headers: { Host: 'api.example.test' } })).text, 'api')
      assert.equal((await ask('GET /', { headers: { Host: 'www.example.test' } })).text, 'main')
    })

    test('vhost', async (t) => {
      const ask = await sideBySide(t, version, (app, express) => {
        const shop = express().get('/', (req, res) => res.send(`shop of ${req.vhost[0]}`))
        app.use(require('vhost')('*.example.test', shop))
      })
      assert.equal((await ask('GET /', { headers: { Host: 'ada.example.test' } })).text, 'shop of ada')
      assert.equal((await ask('GET /', { headers: { Host: 'other.test' } })).status, 404)
    })

    test('graphql-http', async (t) => {
      const { createHandler } = require('graphql-http/lib/use/express')
      const schema = require('graphql').buildSchema('type Query { hello(name: String): String }')
      const handler = createHandler({ schema, rootValue: { hello: ({ name }) => `hello ${name}` } })
      const ask = await sideBySide(t, version, (app, express) =>
        app.all('/', handler).post('/parsed', express.json(), handler),
      )
      const query = '{hello(name:"ada")}'
      for (const [line, options] of [
        [`GET /?query=${encodeURIComponent(query)}`],
        ['POST /', asJson({ query })],
        ['POST /parsed', asJson({ query })],
      ]) {
        assert.deepEqual((await ask(line, options)).json(), { data: { hello: 'hello ada' } })
      }
    })
  })
}

// It assigns `req.query`, which Express 5 does not allow.
test('express-mongo-sanitize', async (t) => {
  const ask = await sideBySide(t, express4, (app, express) => {
    app.post('/', express.json(), require('express-mongo-sanitize')(), (req, res) => res.json([req.body, req.query]))
  })
  assert.deepEqual((await ask('POST /?$where=1&a=2', asJson({ name: { $gt: '' } }))).json(), [{ name: {} }, { a: '2' }])
})

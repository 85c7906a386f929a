'use strict'

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { until } = require('../support/client')
const { VERSIONS, serve, sideBySide } = require('../support/express')

const BODIES = ['', 'text', 'größer 😀', '\ud800', 'x'.repeat(70_000), Buffer.from([0, 255]), null, undefined, true]
const PREPARATIONS = {
  nothing: () => {},
  'a type': (res) => res.type('txt'),
  'a type with another charset': (res) => res.setHeader('content-type', 'TEXT/Plain; b=1; charset=latin1'),
  'an empty type': (res) => res.setHeader('Content-Type', ''),
  'a malformed type': (res) => res.setHeader('Content-Type', 'text'),
  'a tag and a length': (res) => res.set({ ETag: '"mine"', 'Content-Length': '0' }),
  'cookies and a reason': (res) => Object.assign(res.cookie('a', '1').cookie('b', '2'), { statusMessage: 'Fine' }),
  'no X-Powered-By': (res) => res.removeHeader('X-Powered-By'),
  'a close': (res) => res.set('Connection', 'close'),
  201: (res) => res.status(201),
  204: (res) => res.status(204),
  205: (res) => res.status(205),
  304: (res) => res.status(304),
  418: (res) => res.status(418),
}

for (const version of VERSIONS) {
  describe(`replies on ${version.name}`, () => {
    test('`send` and `json` answer as Express does, for each body after each preparation', async (t) => {
      const preparations = Object.values(PREPARATIONS)
      const ask = await sideBySide(t, version, (app) => {
        app.get('/:method/:preparation/:body', ({ params }, res) => {
          preparations[params.preparation](res)
          res[params.method](BODIES[params.body])
        })
      })
      for (const preparation of preparations.keys()) {
        const lines = [...BODIES.keys()].map((body) => `GET /send/${preparation}/${body}`)
        lines.push(`GET /json/${preparation}/2`, `GET /json/${preparation}/7`, `HEAD /send/${preparation}/1`)
        await Promise.all(lines.map((line) => ask(line)))
      }
    })

    test('the tag of a body of any length is the one that Express gives', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', ({ query }, res) => res.send(query.of.repeat(query.count)))
      })
      const counts = [1, 27, 28, 54, 55, 56, 57, 63, 64, 65, 119, 120, 128, 255, 256, 1000, 5000]
      for (const of of ['a', '%C3%A9']) await Promise.all(counts.map((count) => ask(`GET /?of=${of}&count=${count}`)))
    })

    for (const settings of [
      { etag: 'strong', 'json spaces': 2, 'x-powered-by': false },
      { etag: false, 'json escape': true },
      { etag: (body) => `"${body.constructor.name}"`, 'json replacer': ['kept'] },
    ]) {
      test(`settings are kept: ${Object.entries(settings).join(' ').slice(0, 40)}`, async (t) => {
        const ask = await sideBySide(t, version, (app, express) => {
          for (const [name, value] of Object.entries(settings)) app.set(name, value)
          const reply = (_req, res) => res.json({ kept: '<b>', other: 1 })
          app.get('/', reply).use('/sub', express().get('/', reply))
        })
        assert.equal((await ask('GET /')).json().kept, '<b>')
        await ask('GET /sub')
      })
    }

    test('a fresh request gets 304, also when middleware has made it so', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', (req, res) => {
          if (req.query.tag) req.headers['if-none-match'] = req.query.tag
          res.send('same')
        })
      })
      const { etag } = (await ask('GET /')).headers
      assert.equal((await ask('GET /', { headers: { 'If-None-Match': etag } })).status, 304)
      assert.equal((await ask(`GET /?tag=${encodeURIComponent(etag)}`)).status, 304)
    })

    test('replaced methods see the calls that Express would make', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.get('/:method', (req, res) => {
          const { method } = req.params
          const original = res[method]
          res[method] = (...args) => {
            if (!res.headersSent)
              Object.getPrototypeOf(res).setHeader.call(res, 'X-Seen', `${typeof args[0]} ${args[0]}`)
            return original.apply(res, args)
          }
          res.json('value')
        })
      })
      for (const method of ['send', 'set', 'get', 'end', 'writeHead', 'setHeader']) {
        assert.ok((await ask(`GET /${method}`)).headers['x-seen'], method)
      }
    })

    test('after `send` the response tells what was sent, and refuses more', async (t) => {
      const seen = []
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', (_req, res) => {
          const facts = [res.send('once') === res, res.headersSent, res.writableEnded, res.statusMessage]
          facts.push({ ...res.getHeaders() }, res.getRawHeaderNames(), res.get('Content-Length'))
          assert.throws(() => res.send('twice'), { code: 'ERR_HTTP_HEADERS_SENT' })
          assert.throws(() => res.json('twice'), { code: 'ERR_HTTP_HEADERS_SENT' })
          res.on('finish', () => facts.push('finish')).on('close', () => seen.push([...facts, res.writableFinished]))
        })
      })
      await ask('GET /')
      await until(() => seen.length === 3)
      assert.deepEqual(seen, [seen[0], seen[0], seen[0]])
    })

    test('a header that would split the reply is refused', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', ({ query }, res) => res.set(query.name, query.value).send('set'))
      })
      assert.equal((await ask('GET /?name=X-A&value=fine')).status, 200)
      assert.equal((await ask('GET /?name=X-A&value=a%0D%0AX-B:1')).status, 500)
      assert.equal((await ask('GET /?name=X-A%0AX-B&value=1')).status, 500)
    })

    test("a later wrapper round Express's own `send` and `json` is called", async (t) => {
      const spies = ['send', 'json'].map((name) => t.mock.method(version.stock.response, name))
      const app = version.ours().get('/', (_req, res) => res.json(1))
      await (await serve(t, app)).ask('GET /')
      assert.deepEqual(
        spies.map((spy) => spy.mock.callCount()),
        [1, 1],
      )
    })

    test('`req.get` agrees with `req.headers`, for repeats and edits too', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.get('/', (req, res) => {
          if (req.query.edit) req.headers['x-a'] = 'edited'
          res.json(['X-A', 'referrer', 'Set-Cookie', 'User-Agent', 'missing', 'a:b'].map((name) => req.get(name)))
        })
      })
      const headers = { 'X-A': '1', Referer: '/from', 'Set-Cookie': 'a=1', 'User-Agent': 'one' }
      assert.deepEqual((await ask('GET /', { headers })).json(), ['1', '/from', ['a=1'], 'one', null, null])
      await ask('GET /', { headers: { 'X-A': ['1', '2'], 'User-Agent': ['one', 'two'] } })
      assert.equal((await ask('GET /?edit=1', { headers })).json()[0], 'edited')
    })
  })
}

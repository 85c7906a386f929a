'use strict'

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { inspect } = require('node:util')
const { gzipSync } = require('node:zlib')
const { head, until } = require('../support/client')
const { VERSIONS, serve, sideBySide } = require('../support/express')
const { seeded } = require('../support/random')

const FORM = 'application/x-www-form-urlencoded'
const NAMES = ['a', 'b', 'c', 'name', '0', '10', 'a.b', 'a+b', '%61', 'é']
const ODD_NAMES = ['', 'a[b]', 'a%5B%5D', '__proto__', 'toString', 'constructor', '%', 'utf8']
const VALUES = ['', '1', 'a+b', 'a%20b', '%C3%A9', 'a=b', 'a,b', '%2B', '%26']
const ODD_VALUES = ['%', '%E9', '%zz', ']=', '[1]', '%ED%A0%80']

function randomForm(random) {
  const choose = (usual, odd) => random.pick(random.below(8) === 0 ? odd : usual)
  const field = () => choose(NAMES, ODD_NAMES) + choose(['='], ['', '&']) + choose(VALUES, ODD_VALUES)
  return Array.from({ length: 1 + random.below(4) }, field).join('&')
}

const post = (type, body, headers) => ({ headers: { 'Content-Type': type, ...headers }, body })
/** Unlike JSON, this shows prototypes and kinds. */
const showBody = (req, res) => res.send(inspect(['body' in req, req.body, req._body, req.readable, req.readableEnded]))

for (const version of VERSIONS) {
  describe(`parsing on ${version.name}`, () => {
    test('random query strings give what Express gives', () => {
      const random = seeded(5)
      const [expected, actual] = [version.stock, version.ours].map((express) =>
        express().set('query parser', 'extended').get('query parser fn'),
      )
      assert.notEqual(actual, expected)
      const many = Array.from({ length: 1200 }, (_, index) => `k${index}=1`).join('&')
      for (const text of [null, '', many, ...Array.from({ length: 5000 }, () => randomForm(random))]) {
        assert.equal(inspect(actual(text)), inspect(expected(text)), text)
      }
    })

    test('random forms give what Express gives', async (t) => {
      const kinds = [{ extended: false }, { extended: true }, { extended: true, parameterLimit: 2, depth: 0 }]
      const ask = await sideBySide(t, version, (app, express) => {
        for (const [index, options] of kinds.entries()) app.post(`/${index}`, express.urlencoded(options), showBody)
      })
      const random = seeded(6)
      for (let count = 0; count < 40; count++) {
        await Promise.all(kinds.map((_, index) => ask(`POST /${index}`, post(FORM, randomForm(random)))))
      }
    })

    test('each parser treats usual, odd and broken bodies as Express does', async (t) => {
      const ask = await sideBySide(t, version, (app, express) => {
        app.all('/', express.json({ limit: '20b' }), express.text(), express.raw(), showBody)
        app.post('/loose', express.json({ strict: false, type: ['application/x-mine', '*/*+json'] }), showBody)
        app.post('/revived', express.json({ reviver: (key, value) => (key ? 'revived' : value) }), showBody)
        app.post('/verified', express.json({ verify: () => assert.fail('refused') }), showBody)
        app.post('/twice', express.json(), express.json(), showBody)
      })
      const json = 'application/json'
      const bodies = ['{"a":"é"}', ' [1]', '', '1', '{', '\ufeff{}', '{"__proto__":1}', `[${'1,'.repeat(20)}1]`]
      for (const body of [...bodies, Buffer.from([0x5b, 0x22, 0xff, 0x22, 0x5d])]) {
        const types = [json, 'text/plain', 'application/octet-stream', 'image/png']
        await Promise.all(types.map((type) => ask('POST /', post(type, body))))
      }
      for (const type of ['Application/JSON; charset=UTF-8', `${json};charset=utf-16`, `${json}; charset=x`, 'json']) {
        await ask('POST /', post(type, '{"a":1}'))
      }
      for (const type of ['application/x-mine', 'application/a+json', json]) await ask('POST /loose', post(type, '1'))
      for (const path of ['/revived', '/verified', '/twice']) await ask(`POST ${path}`, post(json, '{"a":1}'))
      await ask('GET /')
      await ask('POST /', post(json, '{"a":1}', { 'Transfer-Encoding': 'chunked' }))
      assert.match((await ask('POST /', post(json, gzipSync('[7]'), { 'Content-Encoding': 'gzip' }))).text, /7/)
    })

    test('listeners hear the body, its end and its close as on Express', async (t) => {
      const heard = []
      const ask = await sideBySide(t, version, (app, express) => {
        app.use((req, res, next) => {
          res.locals.events = []
          for (const event of [req.query.on ?? []].flat()) req.on(event, () => res.locals.events.push(event))
          next()
        })
        app.post('/', express.json(), (req, res) => {
          req.on('close', () => heard.push(req.url))
          setImmediate(() => res.json([req.body, res.locals.events, req.aborted]))
        })
      })
      for (const query of ['', 'on=data&on=end', 'on=end&on=close'])
        await ask(`POST /?${query}`, post('application/json', '[1]'))
      await until(() => heard.length === 9)
    })

    test('a body that came with its head is parsed before the parser returns', async (t) => {
      const parse = version.ours.json()
      const app = version.ours().post('/', (req, res) => {
        parse(req, res, () => {})
        res.json({ early: req.body })
      })
      const wire = await (await serve(t, app)).connect()
      wire.send(`${head('POST /', { 'Content-Type': 'application/json', 'Content-Length': 3 })}[1]`)
      assert.match(await wire.received(/\}$/), /\{"early":\[1\]\}$/)
    })

    test('any method may have a body, whatever `body methods` says', async (t) => {
      const app = version.ours().set('body methods', ['POST']).use(version.ours.json())
      const { ask } = await serve(
        t,
        app.use((req, res) => res.json(req.body)),
      )
      assert.equal((await ask('DELETE /', post('application/json', '[1]', { 'Content-Length': 3 }))).text, '[1]')
    })
  })
}

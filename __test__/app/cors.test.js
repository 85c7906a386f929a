'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { HttpError, Router, cors } = require('unode-rs')
const { serveApp } = require('../support/app')

const ORIGIN = 'https://a.example'
const from = (origin) => ({ headers: { origin } })
const preflight = (method) => ({
  headers: { origin: ORIGIN, 'access-control-request-method': method, 'access-control-request-headers': 'x-token' },
})
const allowed = (reply) => reply.headers['access-control-allow-origin']
const deny = () => Promise.reject(new HttpError(401))

test('by default any origin may read, errors and 404s too', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .use(cors())
      .get('/ok', () => 'ok')
      .get('/denied', deny),
  )
  for (const path of ['/ok', '/denied', '/missing']) assert.equal(allowed(await ask(`GET ${path}`, from(ORIGIN))), '*')
})

test('each form of origin admits its own and no other', async (t) => {
  for (const origin of [
    ORIGIN,
    ['https://b.example', ORIGIN],
    /^https:\/\/a\.example$/g,
    async (it) => it === ORIGIN,
  ]) {
    const { ask } = await serveApp(t, (app) => app.use(cors({ origin })).get('/', (req) => req.path))
    for (const asker of [ORIGIN, ORIGIN, `${ORIGIN}.evil`, 'null']) {
      const reply = await ask('GET /', from(asker))
      assert.deepEqual(
        [allowed(reply), reply.headers.vary, reply.text],
        [asker === ORIGIN ? ORIGIN : undefined, 'Origin', '/'],
      )
    }
  }
})

test('a preflight is answered with the policy', async (t) => {
  const policy = cors({ origin: ORIGIN, credentials: true, methods: ['put'], maxAge: 60_000, exposedHeaders: 'etag' })
  const { ask } = await serveApp(t, (app) => app.use(policy, deny))
  const { status, headers } = await ask('OPTIONS /', preflight('PUT'))
  const names = ['allow-origin', 'allow-credentials', 'allow-methods', 'allow-headers', 'max-age']
  assert.deepEqual(
    [status, ...names.map((name) => headers[`access-control-${name}`])],
    [204, ORIGIN, 'true', 'PUT', 'x-token', '60'],
  )
  assert.equal((await ask('PUT /', from(ORIGIN))).headers['access-control-expose-headers'], 'etag')
})

test('a preflight finds the policy of a group or a route, and runs nothing else of it', async (t) => {
  const group = new Router().use(deny).use('/open', cors()).put('/open/:id', deny).put('/shut', deny)
  const { ask } = await serveApp(t, (app) => app.group('/g', group).put('/one', cors(), deny).post('/one', deny))
  for (const [line, method, status] of [
    ['OPTIONS /g/open/1', 'PUT', 204],
    ['OPTIONS /g/shut', 'PUT', 405],
    ['OPTIONS /one', 'PUT', 204],
    ['OPTIONS /one', 'POST', 405],
    ['OPTIONS /one', 'not a method', 405],
  ]) {
    assert.equal((await ask(line, preflight(method))).status, status, `${line} ${method}`)
  }
})

test('options that cannot work throw', () => {
  assert.throws(() => cors({ credentials: true }), /needs an "origin"/)
  assert.throws(() => cors({ origins: [] }), /"origins"/)
})

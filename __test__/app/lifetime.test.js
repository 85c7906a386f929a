'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { sleep, until } = require('../support/client')

const EXPIRED = { code: 'UNODE_REQUEST_EXPIRED', message: /must not be accessed after await or route handler return/ }
const LASTING = ['constructor', 'locals', 'signal']

test('after an await, every member that reads the request throws', async (t) => {
  const { ask, logged } = await serveApp(t, (app) =>
    app.post('/:id', async (req) => {
      const [headers, body] = [req.headers, req.body()]
      req.locals.user = 'ada'
      await null
      const members = Object.getOwnPropertyNames(Object.getPrototypeOf(req)).filter((name) => !LASTING.includes(name))
      for (const name of members) assert.throws(() => req[name](), EXPIRED, name)
      return [members.length > 15, headers.x, await body, req.params.id, req.locals.user, req.signal.aborted]
    }),
  )
  const reply = await ask('POST /7', { headers: { x: 'kept' }, body: '1' })
  assert.deepEqual([logged, reply.json()], [[], [true, 'kept', 1, '7', 'ada', false]])
})

test('a req that was kept never shows a later request', async (t) => {
  const kept = []
  const { ask, logged } = await serveApp(t, (app) =>
    app.get('/:n', (req) => {
      for (const old of kept) assert.throws(() => old.path, EXPIRED)
      kept.push(req)
      return 'ok'
    }),
  )
  for (const n of [0, 1, 2]) await ask(`GET /${n}`)
  assert.deepEqual([logged, kept.map((req) => req.params.n)], [[], ['0', '1', '2']])
})

test('a later next() makes the same req valid again, body included', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .use(async (req, _res, next) => {
        req.extra = 'own'
        await sleep(20)
        next()
      })
      .post('/', async (req) => [req.extra, req.getHeader('X-Name'), (await req.text()).length]),
  )
  for (const size of [5, 900_000]) {
    const reply = await ask('POST /', { headers: { 'x-name': 'ada' }, body: 'x'.repeat(size) })
    assert.deepEqual(reply.json(), ['own', 'ada', size])
  }
})

test('req is still valid when a synchronous next() has returned', async (t) => {
  let path
  const after = (req, _res, next) => {
    next()
    path = req.path
  }
  const { ask } = await serveApp(t, (app) => app.use(after).get('/a', () => 'ok'))
  await ask('GET /a')
  assert.equal(path, '/a')
})

test("requestLifetime: 'response' keeps req until the reply ends", async (t) => {
  let kept
  const handler = async (req) => {
    kept = req
    await sleep(5)
    return [req.path, await req.body()]
  }
  const { ask } = await serveApp(t, (app) => app.post('/a', handler), { requestLifetime: 'response' })
  assert.deepEqual((await ask('POST /a', { body: '2' })).json(), ['/a', 2])
  assert.throws(() => kept.path, EXPIRED)
})

test('a res that was kept cannot touch a later reply', async (t) => {
  let old
  const { app, ask } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      old?.status(500).header('stale', 'yes').close().end('stale')
      old = res
      return 'fresh'
    }),
  )
  for (let count = 0; count < 3; count++) assert.equal((await ask('GET /')).text, 'fresh')
  await until(() => app.stats().handles === 0)
})

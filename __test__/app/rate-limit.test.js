'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App, Router, fixed, rateLimit } = require('unode-rs')
const { serveApp } = require('../support/app')
const { until } = require('../support/client')
const { scrape } = require('../support/monitor')
const { serveProgram } = require('../support/program')

const ok = () => 'ok'
const window = 600_000

async function statuses(ask, requests) {
  const found = []
  for (const request of requests) found.push((await ask(...[request].flat())).status)
  return found
}

test('past the limit a client gets 429 with Retry-After, and no handler runs', async (t) => {
  let runs = 0
  const setUp = (app) =>
    app
      .use(rateLimit({ limit: 2, window }))
      .get('/', () => ++runs)
      .get('/fixed', fixed('ok'))
  const { app, ask, logged } = await serveApp(t, setUp, { trustProxy: 1, monitor: { port: 0 } })
  const other = ['GET /', { headers: { 'x-forwarded-for': '192.0.2.1' } }]
  assert.deepEqual(
    await statuses(ask, ['GET /', 'GET /fixed', 'GET /fixed', 'GET /none', other]),
    [200, 200, 429, 429, 200],
  )
  const reply = await ask('GET /')
  assert.deepEqual([reply.json(), runs, logged], [{ error: 'Too Many Requests' }, 2, []])
  assert.ok(reply.headers['retry-after'] > 500 && reply.headers['retry-after'] <= 600)
  assert.equal((await scrape(app.monitorAddress().port)).sum('unode_refusals_total', { cause: 'rate_limit' }), 3)
})

test('refusals do not prolong a window', async (t) => {
  const { ask } = await serveApp(t, (app) => app.get('/', rateLimit({ limit: 1, window: 300 }), ok))
  assert.equal(
    (await until(() => ask('GET /').then((reply) => reply.status === 429 && reply))).headers['retry-after'],
    '1',
  )
  await until(async () => (await ask('GET /')).status === 200)
})

test('limiters with the same terms count apart, and one that is used twice counts together', async (t) => {
  const [shared, own, inner] = [1, 2, 3].map(() => rateLimit({ limit: 1, window }))
  const { ask } = await serveApp(t, (app) => {
    app.get('/a', shared, ok).group('/b', new Router().use(shared).get('/', ok)).get('/c', own, ok)
    app.get('/d', (req, res, next) => inner(req, res, next), ok)
  })
  assert.deepEqual(
    await statuses(ask, ['GET /a', 'GET /b', 'GET /c', 'GET /d', 'GET /c', 'GET /d']),
    [200, 429, 200, 200, 429, 429],
  )
})

test('key chooses what is counted, and one that is no text is an error', async (t) => {
  const limiter = rateLimit({ limit: 1, window, key: (req) => req.getQueryParams().user })
  const { ask, logged } = await serveApp(t, (app) => app.get('/', limiter, ok))
  assert.deepEqual(await statuses(ask, ['GET /?user=a', 'GET /?user=b', 'GET /?user=a', 'GET /']), [200, 200, 429, 500])
  assert.equal(logged[0].code, 'UNODE_INVALID_ARGUMENT')
})

test('it works under app.request(), and wrong options throw', async () => {
  const app = new App().get('/', rateLimit({ limit: 1, window }), ok)
  assert.deepEqual(await statuses((path) => app.request(path), ['/', '/']), [200, 429])
  for (const wrong of [undefined, { limit: 1 }, { window }, { limit: 1, window: 0 }, { limit: 1, window, max: 1 }]) {
    assert.throws(() => rateLimit(wrong), { code: 'UNODE_INVALID_OPTION' })
  }
})

test('threads share one count', async (t) => {
  const program = await serveProgram(t, require.resolve('./programs/shared-state'))
  const replies = []
  for (let count = 0; count < 3; count++) replies.push(await program.ask('GET /limited'))
  assert.equal(new Set(replies.map((reply) => reply.json().thread)).size, 3)
  replies.push(...(await Promise.all(Array.from({ length: 27 }, () => program.ask('GET /limited')))))
  assert.equal(replies.filter(({ status }) => status === 200).length, 7)
})

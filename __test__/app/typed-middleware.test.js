'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { runInNewContext } = require('node:vm')
const { HttpError, Router, accessLog, middleware, requestId, secureHeaders } = require('unode-rs')
const { serveApp } = require('../support/app')
const { until } = require('../support/client')

test('what middleware() returns is merged into the locals, on an App, a group and a route', async (t) => {
  const group = new Router().use(middleware(async (req) => ({ shop: req.params.shop }))).get(
    '/',
    middleware(({ locals }) => ({ both: locals.user + locals.shop })),
    (req) => [req.path, req.locals],
  )
  const { ask } = await serveApp(t, (app) =>
    app
      .use(
        middleware(() => ({ user: 'a' })),
        middleware((_req, res) => res.header('x', '1')),
      )
      .group('/:shop', group),
  )
  assert.deepEqual((await ask('GET /b')).json(), ['/b', { user: 'a', shop: 'b', both: 'ab' }])
})

test('the chain stops at a reply, an error, and anything that may be meant as a refusal', async (t) => {
  const refusals = [
    [403, (_req, res) => res.status(403).end()],
    [403, (_req, res) => void res.status(403).sendFile(__filename)],
    [403, (_req, res) => void res.status(403).stream(new Blob(['no']).stream())],
    [403, () => new Response('no', { status: 403 })],
    [401, () => new HttpError(401)],
    [500, () => Promise.reject()],
    [500, (_req, res) => res.status(401)],
    [500, (_req, res) => void res.status(401)],
    [500, () => runInNewContext('new Error()')],
    [500, () => false],
    [500, () => 'Forbidden'],
  ]
  let reached = 0
  const cases = refusals.flatMap(([status, fn]) => [
    [status, fn],
    [status, async (req, res) => fn(req, res)],
  ])
  const { ask } = await serveApp(t, (app) => {
    for (const [index, [, fn]] of cases.entries()) app.get(`/${index}`, middleware(fn), () => ++reached)
  })
  for (const [index, [status]] of cases.entries()) assert.equal((await ask(`GET /${index}`)).status, status, `${index}`)
  assert.equal(reached, 0)
  assert.throws(() => middleware((_req, _res, next) => next()), /no `next`/)
})

test('a __proto__ key in what middleware() returns is a local like any other', async (t) => {
  const claims = middleware((req) => req.body())
  const { ask } = await serveApp(t, (app) => app.post('/', claims, ({ locals }) => [locals.admin, Object.keys(locals)]))
  const reply = await ask('POST /', { body: '{"name":"ada","__proto__":{"admin":true}}' })
  assert.deepEqual(reply.json(), [null, ['name', '__proto__']])
})

test('an incoming request id is believed only from a trusted proxy, and only if it looks like one', async (t) => {
  const idBehind = async (trustProxy, id) => {
    const { ask } = await serveApp(t, (app) => app.use(requestId()).get('/', (req) => req.locals.requestId), {
      trustProxy,
    })
    const reply = await ask('GET /', { headers: { 'x-request-id': id } })
    assert.equal(reply.headers['x-request-id'], reply.text)
    return reply.text
  }
  assert.equal(await idBehind(['loopback'], 'Root=1-abc'), 'Root=1-abc')
  for (const [trust, id] of [
    [false, 'abc'],
    [['10.0.0.0/8'], 'abc'],
    [true, 'a" b'],
    [true, 'a'.repeat(201)],
  ]) {
    assert.match(await idBehind(trust, id), /^[\da-f-]{36}$/)
  }
})

test('the id is in the access log, the error log and the reply to an error', async (t) => {
  const [lines, errors] = [[], []]
  const logger = { info: (line) => lines.push(line), error: (...args) => errors.push(args) }
  const failure = new Error('no')
  const { ask } = await serveApp(
    t,
    (app) => app.use(accessLog(), requestId({ header: 'trace', generate: () => 'id-1' })).get('/:id', () => failure),
    { logger },
  )
  assert.equal((await ask('GET /7')).headers.trace, 'id-1')
  assert.deepEqual(errors, [[failure, 'in GET /:id, request id-1']])
  assert.match(await until(() => lines[0]), / 500 \S+ms id-1$/)
})

test('secureHeaders() sets its headers on every reply, and each can be changed or left out', async (t) => {
  const policy = "default-src 'self'"
  const { ask } = await serveApp(t, (app) =>
    app.use(secureHeaders({ contentSecurityPolicy: policy, xFrameOptions: false })).get('/', () => new HttpError(403)),
  )
  for (const path of ['/', '/missing']) {
    const { headers } = await ask(`GET ${path}`)
    const names = ['content-security-policy', 'x-frame-options', 'x-content-type-options', 'referrer-policy']
    assert.deepEqual(
      names.map((name) => headers[name]),
      [policy, undefined, 'nosniff', 'no-referrer'],
    )
  }
  assert.throws(() => secureHeaders({ csp: policy }), /Unknown option "csp"/)
  assert.throws(() => secureHeaders({ referrerPolicy: 'a\nb' }), { code: 'UNODE_INVALID_HEADER' })
})

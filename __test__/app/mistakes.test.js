'use strict'
// A program's mistakes are told, and its errors are logged with what is needed to find them.

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const { test } = require('node:test')
const { HttpError, Router } = require('unode-rs')
const { serveApp } = require('../support/app')
const { gate, head, until } = require('../support/client')

async function serveWarning(t, setUp) {
  const warnings = []
  const served = await serveApp(t, setUp, { logger: { error: assert.fail, warn: (text) => warnings.push(text) } })
  const send = async (path) => (await served.connect()).send(head(`GET ${path}`))
  return { ...served, warnings, send }
}

test('whatever settles without replying is warned of once, by its route', async (t) => {
  const { app, warnings, send } = await serveWarning(t, (app) =>
    app
      .get('/plain/:id', () => {})
      .get('/async', async (_req, res) => void res.status(201))
      .get(
        '/middleware',
        (_req, _res, _next) => new Response('no'),
        () => 'never',
      )
      .get('/status', (_req, res) => res.status(204))
      .get('/failing', () => Promise.reject(new Error('no')))
      .onError((_error) => {}),
  )
  for (const path of ['/plain/1', '/plain/2', '/failing', '/async', '/async', '/middleware', '/status'])
    await send(path)
  await until(() => warnings.length >= 5 && app.stats().inFlight === 7)
  assert.deepEqual(warnings.map((text) => /^UNODE_NO_REPLY: The (.*) has settled/.exec(text)[1]).sort(), [
    'handler of GET /async',
    'handler of GET /plain/:id',
    'handler of GET /status',
    'middleware of GET /middleware',
    'onError of GET /failing',
  ])
})

test('a reply from a callback is not warned of, nor a slow one that was announced', async (t) => {
  const { ask, warnings, send } = await serveWarning(t, (app) =>
    app
      .get('/soon', (_req, res) => void setImmediate(() => res.end()))
      .get(
        '/passed',
        (_req, _res, next) => void setImmediate(next),
        () => new Promise(() => {}),
      )
      .get('/returned', (_req, res) => res)
      .get('/aborts', (_req, res) => void res.onAborted(() => {}))
      .get('/forgotten', (_req, _res) => {}),
  )
  for (const path of ['/passed', '/returned', '/aborts']) await send(path)
  await ask('GET /soon')
  // The last to be watched, so the others' time is up when this is told.
  await send('/forgotten')
  assert.match(await until(() => warnings[0]), /GET \/forgotten/)
  assert.equal(warnings.length, 1)
})

test('a value that would become {} is an error', async (t) => {
  const values = [Promise.resolve(1), new Response(), new Map([[1, 2]]), new Set([1])]
  const { ask, logged } = await serveApp(t, (app) => app.get('/:n', (req, res) => res.json(values[req.params.n])))
  for (const index of values.keys()) {
    const { status } = await ask(`GET /${index}`)
    assert.deepEqual([status, logged[index]?.code], [500, 'UNODE_INVALID_ARGUMENT'], `${index}`)
  }
})

test("a handler's ignored argument is warned of once, by its route, and the reply is as without it", async (t) => {
  const mistakes = {
    body: (req) => req.body({ limit: 1 }),
    text: (req) => req.text('latin1'),
    bytes: (req) => req.bytes(1),
    stream: (req) => req.stream({}),
    json: (_req, res) => res.json([1], 201),
    send: (_req, res) => res.send('[1]', 201),
    end: (_req, res) => res.end('[1]', 201),
  }
  const { ask, warnings } = await serveWarning(t, (app) => {
    for (const [name, handler] of Object.entries(mistakes)) app.post(`/${name}`, handler)
  })
  for (const name of Object.keys(mistakes)) {
    for (let turn = 0; turn < 2; turn++) {
      const { status, text } = await ask(`POST /${name}`, { body: '[1]' })
      assert.deepEqual([status, text], [200, '[1]'], name)
    }
    assert.match(warnings.splice(0).join('\n'), RegExp(`^UNODE_INVALID_ARGUMENT: In /${name}, re.\\.${name}.*$`))
  }
})

test("an ignored argument outside a handler is the process's warning, and the program works", async (t) => {
  const warn = t.mock.method(process, 'emitWarning', () => {})
  const [first, second] = [() => 'first', () => 'second']
  const { ask } = await serveApp(t, (app) => {
    const gone = () => new HttpError(410, { message: 'Gone for good' })
    app
      .use((_req, _res, next, _spare) => next())
      .group('/api', new Router({ mergeParams: true }).get('/', gone).onError(first, second), new Router())
      .get('/gone', gone)
      .notFound(first, second)
  })
  const replies = []
  for (const path of ['/api', '/gone', '/missing']) replies.push(await ask(`GET ${path}`))
  assert.deepEqual(
    replies.map(({ status, text }) => `${status} ${text}`),
    ['410 first', '410 {"error":"Gone"}', '404 first'],
  )
  assert.deepEqual(
    warn.mock.calls.map(({ arguments: [message] }) => /use|Router|onError|group|notFound|HttpError/.exec(message)[0]),
    ['use', 'Router', 'onError', 'group', 'notFound', 'HttpError'],
  )
})

test("a catch-all onError's 500 leaves the App's 405 alone, however it is set, but not a handler's own", async (t) => {
  for (const onError of [
    (_error, _req, res) => res.status(500).end('sorry'),
    (_error, _req, res) => res.writeStatus('500 Internal Server Error').end('sorry'),
    () => new Response('sorry', { status: 500 }),
  ]) {
    const { ask } = await serveApp(t, (app) => app.get('/', () => new HttpError(405)).onError(onError))
    const { status, headers, text } = await ask('PUT /')
    assert.deepEqual([status, headers.allow, text], [405, 'GET, HEAD', 'sorry'], String(onError))
    assert.equal((await ask('GET /')).status, 500)
  }
})

test("a cookie's unknown option is warned of once, and the cookie is set", async (t) => {
  const { ask, warnings } = await serveWarning(t, (app) =>
    app.get('/', (_req, res) => res.setCookie('a', '1', { signed: true, isSecure: true }).end()),
  )
  for (let turn = 0; turn < 2; turn++) assert.match((await ask('GET /')).headers['set-cookie'][0], /^a=1.*Secure/)
  assert.deepEqual(warnings, ['UNODE_INVALID_OPTION: A cookie has no option "signed", so it does nothing'])
})

test('an HttpError of 500 or more is logged, and its cause is not sent', async (t) => {
  const cause = Object.assign(new Error('refused'), { password: 'secret' })
  const errors = [
    new HttpError(502, 'Down', undefined, { cause }),
    new HttpError(503, 'Down', { cause }),
    new HttpError(499, 'Down'),
  ]
  const { ask, logged } = await serveApp(t, (app) => app.get('/:n', async (req) => errors[req.params.n]))
  for (const [index, { status }] of errors.entries()) {
    const reply = await ask(`GET /${index}`)
    assert.deepEqual([reply.status, reply.json()], [status, { error: 'Down' }])
  }
  assert.deepEqual(
    logged.map((error) => error.cause),
    [cause, cause],
  )
})

test('the reply to an error keeps a Cache-Control that forbids caching, and no other', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.get('/', (req, res) => {
      res.header('cache-control', req.getHeader('wanted'))
      throw new HttpError(404)
    }),
  )
  const kept = async (wanted) => (await ask('GET /', { headers: { wanted } })).headers['cache-control']
  for (const value of ['no-store', 'private, No-Cache', 'private']) assert.equal(await kept(value), value)
  for (const value of ['max-age=60', 'private, max-age=60']) assert.equal(await kept(value), undefined)
})

test("listeners for the end of a reply run in their caller's async context", async (t) => {
  const [store, seen, arrived] = [new AsyncLocalStorage(), [], gate()]
  const note = () => seen.push(store.getStore())
  const { connect } = await serveApp(t, (app) =>
    app.get('/', (_req, res) =>
      store.run('id', () => arrived.open(res.onFinish(note).onAborted(note).sse().onClose(note))),
    ),
  )
  const wire = (await connect()).send(head('GET /'))
  await arrived
  wire.socket.destroy()
  await until(() => seen.length === 3)
  assert.deepEqual(seen, ['id', 'id', 'id'])
})

test("with requestLifetime: 'response', a late read names the end of the reply as its cause", async (t) => {
  let kept
  const keep = (req) => {
    kept = req
    return 'ok'
  }
  await (await serveApp(t, (app) => app.get('/', keep), { requestLifetime: 'response' })).ask('GET /')
  assert.throws(() => kept.path, /its reply has ended\. Read what you need before that\.$/)
})

test("an event's id comes back as it was sent", async (t) => {
  const { connect } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      const events = res.sse()
      events.send(encodeURIComponent(events.lastEventId))
    }),
  )
  await (await connect()).send(head('GET /', { 'last-event-id': '\xe2\x82\xac' })).received('data: %E2%82%AC')
})

test("a proxy's ws and wss count as http and https", async (t) => {
  const { ask } = await serveApp(t, (app) => app.get('/', (req) => req.protocol), { trustProxy: true })
  for (const [scheme, protocol] of [
    ['wss', 'https'],
    ['ws', 'http'],
  ]) {
    assert.equal((await ask('GET /', { headers: { 'x-forwarded-proto': scheme } })).text, protocol)
  }
})

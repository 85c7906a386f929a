'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { HttpError, Router } = require('unode-rs')
const { serveApp } = require('../support/app')
const { sleep } = require('../support/client')

const mark = (name) => (_req, res, next) => {
  res.writeHeader('seen', name)
  next()
}

test('middleware runs from the App inwards, whenever it was added', async (t) => {
  const group = new Router().get('/a', mark('route'), () => 'done').use(mark('group'))
  const { app, ask } = await serveApp(t, (app) => app.group('/g', group).use(mark('app')))
  assert.equal((await ask('GET /g/a')).headers.seen, 'app, group, route')
  app.use(mark('late'))
  assert.equal((await ask('GET /g/a')).headers.seen, 'app, late, group, route')
  const missing = await ask('GET /g/missing')
  assert.deepEqual([missing.status, missing.headers.seen], [404, 'app, late'])
})

test('a prefix covers whole segments, however the path is spelt', async (t) => {
  const guard = (_req, res) => res.status(401).end()
  const { ask } = await serveApp(t, (app) => app.use('/admin', guard).get('/*', () => 'open'))
  for (const path of ['/admin', '/admin/x', '/%61dmin/x', '//admin', '/x/../admin', '/admin%2Fx']) {
    assert.equal((await ask(`GET ${path}`)).status, 401, path)
  }
  assert.equal((await ask('GET /administrator')).text, 'open')
})

test('what middleware returns is not sent, and a second next() does nothing', async (t) => {
  let runs = 0
  const twice = (_req, _res, next) => {
    setImmediate(() => [next(), next()])
    return 'not the reply'
  }
  const { ask } = await serveApp(t, (app) => app.use(twice).get('/', () => ++runs))
  assert.deepEqual([(await ask('GET /')).text, runs], ['1', 1])
})

const failing = (error) => ({
  next: (_req, _res, next) => next(error),
  throw: () => {
    throw error
  },
  reject: async () => {
    await sleep(1)
    throw error
  },
})

test('by default an error is logged and answered 500 without details', async (t) => {
  const error = new Error('secret')
  const { ask, logged } = await serveApp(t, (app) => {
    for (const [name, handler] of Object.entries(failing(error))) app.get(`/${name}`, handler)
  })
  for (const name of ['next', 'throw', 'reject']) {
    const reply = await ask(`GET /${name}`)
    assert.deepEqual([reply.status, reply.json()], [500, { error: 'Internal Server Error' }])
  }
  assert.deepEqual(logged, [error, error, error])
})

test('onError gets every kind of failure with a readable req, and replies by returning', async (t) => {
  const { ask, logged } = await serveApp(t, (app) => {
    for (const [name, handler] of Object.entries(failing('why'))) app.get(`/${name}`, handler, () => 'skipped')
    app.onError((error, req) => `${error} ${req.path}`)
  })
  for (const name of ['next', 'throw', 'reject']) {
    const reply = await ask(`GET /${name}`)
    assert.deepEqual([reply.status, reply.text], [500, `why /${name}`])
  }
  assert.deepEqual(logged, [])
})

test('an HttpError is sent as JSON, without the headers of the reply that it replaces', async (t) => {
  const { ask, logged } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      res.header('content-type', 'image/png').header('etag', '"1"').header('x-request', '7')
      throw new HttpError(422, 'No title', { field: 'title' })
    }),
  )
  const { status, headers, json } = await ask('GET /')
  assert.deepEqual([status, json(), logged], [422, { error: 'No title', details: { field: 'title' } }, []])
  assert.deepEqual([headers['content-type'], headers.etag, headers['x-request']], ['application/json', undefined, '7'])
})

test("a group's onError comes first, and passes on what it throws", async (t) => {
  const group = new Router()
    .get('/:kind', (req) => Promise.reject(req.params.kind))
    .onError((error) => (error === 'own' ? 'group' : Promise.reject(error)))
  const { ask } = await serveApp(t, (app) => app.group('/g', group).onError(() => 'app'))
  assert.deepEqual([(await ask('GET /g/own')).text, (await ask('GET /g/other')).text], ['group', 'app'])
})

test('an onError that fails, and a logger that fails, still leave a 500', async (t) => {
  const printed = t.mock.method(console, 'error', () => {})
  const { throw: fail } = failing(new Error('again'))
  const { ask } = await serveApp(t, (app) => app.get('/', fail).onError(fail), { logger: { error: fail } })
  assert.deepEqual([(await ask('GET /')).status, printed.mock.callCount()], [500, 1])
})

test('an HttpError whose status was spoilt is a 500, and no unhandled rejection', async (t) => {
  const spoilt = Object.assign(new HttpError(400), { status: undefined })
  const { ask, logged } = await serveApp(t, (app) => app.get('/', () => Promise.reject(spoilt)))
  assert.deepEqual([(await ask('GET /')).status, logged[0].code], [500, 'UNODE_INVALID_STATUS'])
})

test('notFound answers unmatched paths and a last next(), in a group too', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .get('/pass', (_req, _res, next) => next())
      .group(
        '/api',
        new Router().notFound(() => 'no such call'),
      )
      .notFound((req) => `no ${req.path}`),
  )
  for (const [path, text] of Object.entries({ '/x': 'no /x', '/pass': 'no /pass', '/api/x': 'no such call' })) {
    const reply = await ask(`GET ${path}`)
    assert.deepEqual([reply.status, reply.text], [404, text])
  }
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { Router, middleware, serveStatic } = require('unode-rs')
const { serveApp } = require('../support/app')
const { temporaryFolder } = require('../support/folder')

const outcome = ({ status, text }) => `${status} ${text}`

test("a 405 reaches the onError of its path's group, and keeps Allow", async (t) => {
  const group = new Router().get('/notes', () => []).onError((error, req) => `${error.code} at ${req.params.shop}`)
  const { ask } = await serveApp(t, (app) =>
    app
      .group('/shops/:shop', group)
      .get('/', () => 'home')
      .onError((_error, _req, res) => res.status(500).send('caught')),
  )
  const inGroup = await ask('PUT /shops/north/notes')
  assert.deepEqual([outcome(inGroup), inGroup.headers.allow], ['405 UNODE_METHOD_NOT_ALLOWED at north', 'GET, HEAD'])
  assert.equal(outcome(await ask('PUT /')), '405 caught')
})

test("a group's middleware and notFound get its prefix's parameters, however the path is spelt", async (t) => {
  const group = new Router()
    .use((req, res, next) => next(void res.header('shop', encodeURIComponent(req.params.shop))))
    .get('/notes', () => [])
    .notFound((req) => req.params.shop)
  const { ask } = await serveApp(t, (app) => app.group('/shops/:shop', group))
  for (const path of ['/shops/caf%C3%A9/typo', '/shops/caf%C3%A9', '/x/../shops/caf%C3%A9/typo']) {
    assert.equal(outcome(await ask(`GET ${path}`)), '404 café', path)
  }
  const { status, headers } = await ask('PUT /shops/north/notes')
  assert.deepEqual([status, headers.shop], [405, 'north'])
})

const mounts = {
  'a wildcard route': (app, files) => app.get('/*', files),
  'a wildcard route behind middleware': (app, files) => app.use((_req, _res, next) => next()).get('/*', files),
  middleware: (app, files) => app.use(files),
  notFound: (app, files) => app.notFound(files),
}

for (const [name, mount] of Object.entries(mounts)) {
  test(`a single-page app as ${name} answers neither for a route nor for a group with a notFound`, async (t) => {
    const folder = temporaryFolder(t, { 'index.html': 'page' })
    const api = new Router()
      .use(middleware(({ locals }) => ({ runs: (locals.runs ?? 0) + 1 })))
      .get('/notes', () => 'notes')
      .notFound((req) => `${req.params.version} ${req.locals.runs}`)
    const { ask } = await serveApp(t, (app) => {
      app.group('/api/:version', api).get('/health', () => 'up')
      mount(app, serveStatic(folder, { fallback: 'index.html' }))
    })
    const expected = {
      'GET /some/page': '200 page',
      'GET /apiary': '200 page',
      'GET /health': '200 up',
      'GET /api/v1/notes': '200 notes',
      'GET /api/v1/typo': '404 v1 1',
      'GET /%61pi/v1/typo': '404 v1 1',
      'GET /api/v1/report.json': '404 v1 1',
      'POST /api/v1/typo': '404 v1 1',
      'POST /api/v1/notes': '405 {"error":"Method Not Allowed"}',
    }
    for (const [line, wanted] of Object.entries(expected)) {
      assert.equal(outcome(await ask(line, { headers: { accept: 'text/html' } })), wanted, line)
    }
  })
}

test("a group's own single-page app still falls back, and a file under a group's prefix is still served", async (t) => {
  const folder = temporaryFolder(t, { 'index.html': 'page', 'api/terms.txt': 'terms' })
  const files = serveStatic(folder, { fallback: 'index.html' })
  const missing = () => new Router().notFound(() => 'missing')
  const { ask } = await serveApp(t, (app) =>
    app.group('/api', missing()).group('/admin', missing().use(files)).group('', missing()).get('/*', files),
  )
  for (const [path, text] of Object.entries({ '/api/terms.txt': 'terms', '/admin/users': 'page', '/other': 'page' })) {
    assert.equal(outcome(await ask(`GET ${path}`)), `200 ${text}`, path)
  }
})

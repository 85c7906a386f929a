'use strict'
// Spellings of a path that every disk takes alike. Those of other disks are in interop/file-systems.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { Hono } = require('hono')
const { Router, serveStatic } = require('unode-rs')
const { serveStatic: serveStaticForFetch } = require('unode-rs/fetch')
const { serveApp } = require('../support/app')
const { serveFetch } = require('../support/fetch')
const { temporaryFolder } = require('../support/folder')

const refuse = (_req, res) => res.status(401).end()
const FILES = { 'private/a': 'secret', '@é/a': 'secret', 'open/a@2x b': 'open' }
const SPELLINGS = [
  ...['/private/a', '/%70rivate/a', '//private/a', '/./private/a', '/%2e/private/a', '/private%2fa', '/private\\a'],
  ...['/open/../private/a', '/open/%2e%2e/private/a', '/@%C3%A9/a', '/@%c3%a9/a', '/%40%C3%A9/a', '/@\xc3\xa9/a'],
]

const sendFile = (root) => (req, res) => res.sendFile(req.params['*'], { root })
const guarded = (root) => new Router().use(refuse).get('/*', serveStatic(root))
for (const [name, setUp] of Object.entries({
  routes: (app, root) => app.get('/private/*', refuse).get('/@é/*', refuse).get('/*', serveStatic(root)),
  groups: (app, root) => app.group('/private', guarded(root)).group('/@é', guarded(root)).get('/*', serveStatic(root)),
  'routes beside sendFile': (app, root) => app.get('/private/*', refuse).get('/@é/*', refuse).get('/*', sendFile(root)),
  'routes beside notFound': (app, root) =>
    app.get('/private/*', refuse).get('/@é/*', refuse).notFound(serveStatic(root)),
  'middleware before sendFile': (app, root) => app.use('/private', refuse).use('/@é', refuse).get('/*', sendFile(root)),
})) {
  test(`no spelling gets round the guards of ${name}`, async (t) => {
    const root = temporaryFolder(t, FILES)
    const { ask } = await serveApp(t, (app) => setUp(app, root))
    for (const path of SPELLINGS) assert.ok([401, 404].includes((await ask(`GET ${path}`)).status), path)
    for (const path of ['/open/a@2x%20b', '//%6fpen/a%402x%20b']) assert.equal((await ask(`GET ${path}`)).text, 'open')
  })
}

test('ahead of serveStatic, middleware covers a folder that is named in another case or Unicode form', async (t) => {
  const files = ['PRIVATE/a', 'e\u0301/a', 'STRASSE/a', '\u212Aeys/a']
  const root = temporaryFolder(t, Object.fromEntries(files.map((name) => [name, 'secret'])))
  const guard = (app) => ['/private', '/\u00e9', '/straße', '/keys'].reduce((all, start) => all.use(start, refuse), app)
  for (const serve of [
    (app) => app.get('/*', serveStatic(root)),
    (app) => app.use(serveStatic(root)),
    (app) => app.notFound(serveStatic(root)),
  ]) {
    const { ask } = await serveApp(t, (app) => serve(guard(app)))
    for (const file of files) assert.equal((await ask(`GET /${encodeURI(file)}`)).status, 401, file)
  }
  const { ask } = await serveApp(t, (app) => guard(app).get('/:user', (req) => req.params.user))
  assert.equal((await ask('GET /Private')).text, 'Private')
})

test('a file that the path had no part in choosing is sent under any spelling', async (t) => {
  const root = temporaryFolder(t, { 'page.html': 'page' })
  const { ask } = await serveApp(t, (app) =>
    app.get('/users/:id', (_req, res) => res.sendFile('page.html', { root })).get('/*', refuse),
  )
  assert.equal((await ask('GET /users/x%2Fy')).text, 'page')
})

for (const [name, makeApp] of Object.entries({
  Hono: (files) =>
    new Hono()
      .use('/private/*', async (c) => c.text('', 401))
      .use('/@é/*', async (c) => c.text('', 401))
      .use(files),
  'a router that decodes nothing': (files) => (request) =>
    /^\/(private|@%C3%A9)\//.test(new URL(request.url).pathname) ? new Response('', { status: 401 }) : files(request),
})) {
  test(`no spelling gets round a guard in ${name}`, async (t) => {
    const { ask } = await serveFetch(t, makeApp(serveStaticForFetch(temporaryFolder(t, FILES))))
    const follow = async (path) => {
      const reply = await ask(`GET ${path}`)
      if (reply.status !== 301) return reply
      const { pathname, search } = new URL(reply.headers.location, `http://localhost${path}`)
      return { ...(await ask(`GET ${pathname}`)), search }
    }
    for (const path of SPELLINGS) assert.ok([401, 404].includes((await follow(path)).status), path)
    assert.equal((await ask('GET /open/a@2x%20b')).text, 'open')
    const { text, search } = await follow('/open/a%402x%20b?v=1')
    assert.deepEqual([text, search], ['open', '?v=1'])
  })
}

'use strict'

const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const { subscribe, unsubscribe } = require('node:diagnostics_channel')
const { test } = require('node:test')
const { Router, fixed, serveStatic } = require('unode-rs')
const { serveApp } = require('../support/app')
const { head, until } = require('../support/client')
const { WAYS } = require('../support/files')
const { temporaryFolder } = require('../support/folder')
const { serveProgram } = require('../support/program')
const { HANDSHAKE } = require('../support/websocket')

const refuse = (_req, res) => res.status(401).end()

/** This thread stands still meanwhile, so only the engine can answer. */
function fetchWhileBlocked(url, paths) {
  const get = `(path) => fetch('${url}' + path).then((reply) => reply.text())`
  const script = `Promise.all(${JSON.stringify(paths)}.map(${get})).then((texts) => console.log(texts.join()))`
  return execFileSync(process.execPath, ['-e', script], { timeout: 20_000 }).toString().trim()
}

test('files and fixed replies are answered while JavaScript is busy, beside middleware for other paths', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': 'file' })
  const { app, url } = await serveApp(t, (app) => {
    app.use('/api', refuse).get('/*', serveStatic(folder))
    app.group('/v1', new Router().get('/health', fixed('ok')))
  })
  await app.get('/late', fixed('late'))
  assert.equal(fetchWhileBlocked(url, ['/a.txt', '/v1/health', '/late']), 'file,ok,late')
  assert.equal(app.stats().responses['2xx'], 3)
})

test('no spelling of a path gets round middleware', async (t) => {
  const folder = temporaryFolder(t, { 'private/a': 'secret', 'é/a': 'secret', 'users/7/keys': 'secret' })
  const { ask } = await serveApp(t, (app) => {
    app.use('/private', refuse).use('/é', refuse).use('/users/:id/keys', refuse).get('/*', serveStatic(folder))
  })
  const paths = [
    '/private/a',
    '//private/a',
    '/./private/a',
    '/%70rivate/a',
    '/%C3%A9/a',
    '/\xc3\xa9/a',
    '/users/7/keys',
  ]
  for (const path of paths) assert.equal((await ask(`GET ${path}`)).status, 401, path)
})

test('middleware applies from the moment that it is added, to the App, a group or the route', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': 'file' })
  const group = new Router().get('/health', fixed('ok'))
  const { app, ask } = await serveApp(t, (app) =>
    app.get('/*', serveStatic(folder)).group('/v1', group).get('/own', refuse, fixed('ok')),
  )
  const statuses = () => Promise.all(['/a.txt', '/v1/health', '/own'].map(async (p) => (await ask(`GET ${p}`)).status))
  assert.deepEqual(await statuses(), [200, 200, 401])
  group.use(refuse)
  assert.deepEqual(await statuses(), [200, 401, 401])
  app.use(refuse)
  assert.deepEqual(await statuses(), [401, 401, 401])
})

test('a diagnostics subscriber that is there at listen() sees these routes too', async (t) => {
  const seen = []
  const listener = ({ route, status }) => seen.push(`${route} ${status}`)
  subscribe('unode.request.end', listener)
  t.after(() => unsubscribe('unode.request.end', listener))
  const folder = temporaryFolder(t, { 'a.txt': 'file' })
  const { ask } = await serveApp(t, (app) => app.get('/health', fixed('ok')).get('/*', serveStatic(folder)))
  await ask('GET /health')
  await ask('GET /a.txt')
  await until(() => seen.length === 2)
  assert.deepEqual(seen, ['/health 200', '/* 200'])
})

test('they work on every thread', async (t) => {
  const folder = temporaryFolder(t, { 'a.txt': 'file', 'marked/b.txt': 'marked' })
  const { ask } = await serveProgram(t, `${__dirname}/programs/threaded.js`, { given: { folder } })
  const threads = new Set()
  await until(async () => {
    const replies = await Promise.all(['/health', '/a.txt', '/marked/b.txt'].map((path) => ask(`GET ${path}`)))
    assert.equal(replies.map(({ text }) => text).join(), 'ok,file,marked')
    return threads.add(replies[2].headers['x-thread']).size === 2
  })
})

for (const [name, way] of Object.entries(WAYS)) {
  test(`a fixed reply ${name} is its value as it was when declared`, async (t) => {
    const [value, bytes] = [{ up: true }, Buffer.from('abc')]
    const headers = { 'Content-Type': 'text/html', 'Set-Cookie': ['a=1', 'b=2'] }
    const { ask } = await serveApp(t, (app) => {
      way(app)
      app.get('/json', fixed(value)).get('/bytes', fixed(bytes))
      app.all('/page', fixed('é', { status: 503, headers })).get('/none', fixed(undefined, { status: 204 }))
      value.up = false
      bytes.fill(0)
    })
    const summary = async (line, options) => {
      const { status, headers, text } = await ask(line, options)
      return [status, headers['content-type'], headers['content-length'], text]
    }
    assert.deepEqual(await summary('GET /json'), [200, 'application/json', '11', '{"up":true}'])
    assert.deepEqual(await summary('HEAD /json'), [200, 'application/json', '11', ''])
    assert.deepEqual(await summary('GET /bytes'), [200, 'application/octet-stream', '3', 'abc'])
    assert.deepEqual(await summary('POST /page', { body: 'unread' }), [503, 'text/html', '2', 'é'])
    assert.deepEqual(await summary('GET /none'), [204, undefined, undefined, ''])
    assert.deepEqual((await ask('GET /page')).headers['set-cookie'], ['a=1', 'b=2'])
  })
}

test('a fixed reply that cannot be sent throws at once', () => {
  assert.throws(() => fixed(() => 'ok'), { code: 'UNODE_INVALID_ARGUMENT' })
  assert.throws(() => fixed('', { status: 100 }), { code: 'UNODE_INVALID_OPTION' })
  assert.throws(() => fixed('', { headers: { a: 'b\r\nc: d' } }), { code: 'UNODE_INVALID_HEADER' })
})

test('a request for a WebSocket is not answered by a page or a fixed reply on its path', async (t) => {
  const folder = temporaryFolder(t, { 'index.html': 'page' })
  const { ask, connect } = await serveApp(t, (app) => {
    app.get('/*', serveStatic(folder, { fallback: 'index.html' })).get('/status', fixed('up'))
    app.websocket('/live', {}).websocket('/status', {})
  })
  for (const path of ['/live', '/status']) {
    assert.match(await (await connect()).send(head(`GET ${path}`, HANDSHAKE)).received('\r\n\r\n'), /^HTTP\/1.1 101 /)
  }
  assert.equal((await ask('GET /live', { headers: { connection: 'Upgrade', upgrade: 'h2c' } })).text, 'page')
})

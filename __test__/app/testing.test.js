'use strict'
// `app.request()`, `onClose` and disposal.

const assert = require('node:assert/strict')
const { subscribe, unsubscribe } = require('node:diagnostics_channel')
const { Readable } = require('node:stream')
const { test } = require('node:test')
const { App, fixed } = require('unode-rs')
const { localhost } = require('../support/certificates')
const { ask, gate, until } = require('../support/client')
const { noSignals, runProgram, serveProgram } = require('../support/program')

function appFor(t, options) {
  const app = new App(options)
  t.after(() => app.close({ timeout: 0 }))
  return app
}

test('request() takes what fetch takes, and objects as JSON', async (t) => {
  const app = appFor(t).all('/*', async (req) => [
    req.method,
    req.toRequest().url,
    req.getHeader('content-type'),
    req.ip,
    await req.text(),
  ])
  const seen = async (...args) => (await (await app.request(...args)).json()).join(' ')
  assert.equal(await seen('/a?b=é'), 'GET http://localhost/a?b=%C3%A9  127.0.0.1 ')
  assert.equal(
    await seen('/', { method: 'PUT', body: { a: 1 } }),
    'PUT http://localhost/ application/json 127.0.0.1 {"a":1}',
  )
  assert.match(
    await seen(new Request('http://shop.example/x', { method: 'DELETE', body: 'text' })),
    /^DELETE http:\/\/shop.example\/x text.* text$/,
  )
  assert.match(await seen('/', { method: 'POST', body: new URLSearchParams({ a: '1' }) }), /urlencoded.* a=1$/)
  assert.match(await seen('/', { method: 'DELETE', body: Readable.from([Buffer.from('a'), Buffer.from('b')]) }), / ab$/)
  await assert.rejects(app.request('notes'), { code: 'UNODE_INVALID_ARGUMENT' })
  await assert.rejects(app.request('/', { method: 'POST', payload: {} }), /Unknown option "payload"/)
  await assert.rejects(app.request('/', { redirect: 'follow' }), /"redirect"/)
})

test('request() gives the reply of the real engine as it is', async (t) => {
  const app = appFor(t, { bodyLimit: 10, maxHeaderSize: 9000, tls: localhost })
    .get('/fixed', fixed('up'))
    .get('/away', (_req, res) => res.setCookie('a', '1').setCookie('b', '2').redirect('/fixed'))
    .post('/', (req) => req.text())
  const away = await app.request('/away')
  assert.deepEqual([away.status, away.headers.getSetCookie().length], [302, 2])
  assert.equal(await (await app.request('/fixed')).text(), 'up')
  assert.equal((await app.request('/fixed', { method: 'HEAD' })).body, null)
  assert.equal((await app.request('/', { method: 'POST', body: 'x'.repeat(100_000) })).status, 413)
  assert.equal((await app.request('/fixed', { headers: { long: 'x'.repeat(10_000) } })).status, 431)
  app.get('/later', (_req, res) => res.status(204).end())
  assert.equal((await app.request('/later')).status, 204)
})

test('a signal or a cancelled body reaches the handler as a departure', async (t) => {
  let departures = 0
  const arrived = gate()
  const app = appFor(t)
    .use((_req, res, next) => next(void res.onAborted(() => departures++)))
    .get('/events', (_req, res) => void res.sse().send('hello'))
    .get('/never', (_req, res) => arrived.open() ?? res)
  const reader = (await app.request('/events')).body.getReader()
  assert.match(Buffer.from((await reader.read()).value).toString(), /hello/)
  await reader.cancel()
  const controller = new AbortController()
  arrived.then(() => controller.abort(new Error('enough')))
  await assert.rejects(app.request('/never', { signal: controller.signal }), /enough/)
  await until(() => departures === 2)
})

test('the server behind request() runs no handler for another client', async (t) => {
  let port
  const notePort = ({ socket }) => socket.once('connect', () => (port ??= socket.remotePort))
  subscribe('net.client.socket', notePort)
  t.after(() => unsubscribe('net.client.socket', notePort))
  let runs = 0
  await appFor(t)
    .get('/', () => ++runs)
    .request('/')
  await assert.rejects(ask(port, 'GET /'), { code: 'ECONNRESET' })
  assert.equal(runs, 1)
})

test('request() starts no worker thread, and leaves nothing that keeps the process alive', async (t) => {
  const program = runProgram(t, require.resolve('./programs/requested'))
  assert.deepEqual(await program.ended(), { code: 0, signal: null }, program.output)
  assert.deepEqual([program.all('loaded').length, program.all('read')[0].text], [1, 'late'])
})

test('onClose hooks run in order after the drain, once for each spell of serving', async () => {
  const [events, arrived, release] = [[], gate(), gate()]
  const app = new App()
    .get('/', () => arrived.open() ?? release.then(() => events.push('replied')))
    .onClose(async () => events.push(await 'first'))
    .onClose(() => events.push('second'))
  const reply = app.request('/')
  await arrived
  const closings = [app.close(), app[Symbol.asyncDispose]()]
  setImmediate(release.open)
  await Promise.all([reply, ...closings, app.close()])
  assert.deepEqual(events.splice(0), ['replied', 'first', 'second'])
  await app.listen({ port: 0, host: '127.0.0.1' })
  await app.close()
  assert.deepEqual(events, ['first', 'second'])
})

test('a hook that fails rejects close(), and the others still run', async () => {
  const logged = []
  const app = new App({ logger: { error: (error) => logged.push(error.message) } })
    .onClose(() => assert.fail('first'))
    .onClose(() => assert.fail('second'))
  await assert.rejects(app.close(), /first/)
  assert.deepEqual(logged, ['second'])
})

const eventsOf = (program) => program.events.slice(1).map(({ event, thread }) => `${event} ${Math.sign(thread)}`)

test('a shutdown runs the hooks on every thread, before its own', { skip: noSignals }, async (t) => {
  const program = await serveProgram(t, require.resolve('./programs/closing'), { given: { takes: 1 } })
  program.child.kill('SIGTERM')
  assert.equal((await program.ended()).code, 0)
  assert.deepEqual(eventsOf(program), ['close hook 1', 'shutdown hook 1', 'close hook 0', 'shutdown hook 0'])
})

for (const fromPrimary of [true, false]) {
  test(`close() on ${fromPrimary ? 'the main thread' : 'a worker'} waits for every thread's hooks`, async (t) => {
    const given = { fromPrimary, takes: fromPrimary ? 1200 : 50 }
    const program = await serveProgram(t, require.resolve('./programs/closing'), { given })
    await until(async () => (await program.ask('GET /close')).json() === fromPrimary)
    assert.equal((await program.ended()).code, 0)
    assert.deepEqual(eventsOf(program), ['close hook 1', 'close hook 0'])
  })
}

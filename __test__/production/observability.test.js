'use strict'

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const diagnostics = require('node:diagnostics_channel')
const { test } = require('node:test')
const { HttpError, Router } = require('unode-rs')
const { serveApp } = require('../support/app')
const client = require('../support/client')
const { recordChannels } = require('../support/channels')

const { gate, head, sleep, until } = client

test('stats() counts what is open now, and totals the replies by class', async (t) => {
  const release = gate()
  const { app, ask, connect } = await serveApp(t, (app) => {
    app.get('/status/:code', (req, res) => res.status(Number(req.params.code)).end())
    app.get('/held', () => release)
  })
  for (const code of [200, 204, 302, 404, 500]) await ask(`GET /status/${code}`)
  const [, leaver] = [(await connect()).send(head('GET /held')), (await connect()).send(head('GET /held'))]
  await until(() => app.stats().inFlight === 2 && app.stats().connections === 2 && app.stats().pending === 0)
  assert.equal(app.stats().handles, 2)
  leaver.socket.destroy()
  await until(() => app.stats().aborted === 1)
  release.open('done')
  await until(() => app.stats().handles === 0 && app.stats().connections === 1)
  const responses = { '1xx': 0, '2xx': 3, '3xx': 1, '4xx': 1, '5xx': 1 }
  assert.deepEqual(app.stats(), { connections: 1, pending: 0, inFlight: 0, handles: 0, aborted: 1, responses })
})

test('each request starts and ends once on the channels, with its route pattern', async (t) => {
  const failure = new HttpError(409)
  const { ask, connect } = await serveApp(t, (app) => {
    app.group(
      '/shop',
      new Router().get('/items/:id', () => 'item'),
    )
    app.post('/fails', () => sleep(1).then(() => Promise.reject(failure)))
    app.get('/stream', (_req, res) => void res.write('begun'))
  })
  const record = recordChannels(t)
  await ask('GET /shop/items/7?view=all')
  await record.ended(1)
  await ask('POST /fails')
  await record.ended(2)
  await ask('GET /missing')
  await record.ended(3)
  const wire = (await connect()).send(head('GET /stream', { Traceparent: 'kept' }))
  await wire.received('begun')
  wire.socket.destroy()
  const last = await record.ended(4)
  assert.deepEqual(record.lines, [
    'start GET /shop/items/7 as /shop/items/:id',
    'end GET /shop/items/7 as /shop/items/:id 200',
    'start POST /fails as /fails',
    'error POST /fails as /fails Conflict',
    'end POST /fails as /fails 409 Conflict',
    'start GET /missing',
    'end GET /missing 404',
    'start GET /stream as /stream',
    'end GET /stream as /stream 200 aborted',
  ])
  assert.equal(last.header('traceparent'), 'kept')
})

test('a store that is bound to the start channel follows each request through its awaits', async (t) => {
  const store = new AsyncLocalStorage()
  const channel = diagnostics.channel('unode.request.start')
  channel.bindStore(store, (trace) => trace.path)
  t.after(() => channel.unbindStore(store))
  const { ask } = await serveApp(t, (app) => app.get('/:name', () => sleep(5).then(() => store.getStore())))
  const paths = ['/a', '/b', '/c']
  assert.deepEqual(await Promise.all(paths.map(async (path) => (await ask(`GET ${path}`)).text)), paths)
})

const failure = new Error('broken')
const fail = () => {
  throw failure
}

test('the fetch entry publishes on the same channels', async (t) => {
  const options = { fetch: fail, bind: '127.0.0.1', log: { error() {} }, globals: false, handleUncaught: false }
  const server = require('unode-rs/fetch').serve(options)
  t.after(() => server.close())
  const record = recordChannels(t)
  await client.ask((await server.listen()).port, 'GET /a')
  await record.ended(1)
  assert.deepEqual(record.lines, ['start GET /a', 'error GET /a broken', 'end GET /a 500 broken'])
  assert.equal(server.stats().responses['5xx'], 1)
})

test('Express publishes on them too, with the route once it has found it', async (t) => {
  const express = require('unode-rs/express')
  const app = express({ engine: { trustProxy: true } }).use('/shop', express.Router().get('/items/:id', fail))
  const server = app.use((_error, req, res, _next) => res.status(502).send(req.ip)).listen(0, '127.0.0.1')
  t.after(() => server.close())
  const record = recordChannels(t)
  const headers = { 'x-forwarded-for': '192.0.2.1' }
  assert.equal((await client.ask(server.address().port, 'GET /shop/items/7', { headers })).text, '192.0.2.1')
  await record.ended(1)
  assert.deepEqual(record.lines, [
    'start GET /shop/items/7',
    'error GET /shop/items/7 as /shop/items/:id broken',
    'end GET /shop/items/7 as /shop/items/:id 502 broken',
  ])
  assert.equal(server.stats().responses['5xx'], 1)
})

test('a request that Express answers with a file, or whose connection is taken over, ends too', async (t) => {
  const express = require('unode-rs/express')
  const app = express().get('/file', (_req, res) => res.sendFile(__filename))
  const server = app.listen(0, '127.0.0.1').on('upgrade', (_req, socket) => socket.destroy())
  t.after(() => server.close())
  const record = recordChannels(t)
  const { port } = server.address()
  await client.ask(port, 'GET /file')
  await record.ended(1)
  const wire = await client.connect(t, port)
  wire.send(head('GET /other', { Connection: 'upgrade', Upgrade: 'other' }))
  assert.equal((await record.ended(2)).path, '/other')
})

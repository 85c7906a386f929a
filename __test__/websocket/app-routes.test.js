'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App, HttpError, Router } = require('unode-rs')
const { serveApp } = require('../support/app')
const { sleep } = require('../support/client')
const { HANDSHAKE, dial } = require('../support/websocket')

const tellsUserData = { open: (ws) => ws.send(JSON.stringify(ws.getUserData())) }

test('middleware, async included, runs before the upgrade and leaves its locals and headers to the socket', async (t) => {
  const finished = []
  const { url } = await serveApp(t, (app) => {
    app.use((req, res, next) => {
      req.locals.steps = ['app']
      res.setCookie('a', '1').setCookie('b', '2').header('content-length', 5)
      res.onFinish((aborted) => finished.push([res.statusCode, aborted]))
      next()
    })
    const rooms = new Router().websocket(
      '/:room',
      async (req, _res, next) => {
        await sleep(5)
        req.locals.steps.push(req.params.team, req.params.room)
        next()
      },
      tellsUserData,
    )
    app.group('/teams/:team', rooms)
  })
  const client = await dial(t, `${url}/teams/red/caf%C3%A9`)
  assert.deepEqual(await client.received(1), ['{"steps":["app","red","café"]}'])
  assert.deepEqual([client.headers['set-cookie'].length, client.headers['content-length']], [2, undefined])
  assert.deepEqual(finished, [[101, false]])
})

test('middleware refuses an upgrade by replying or by an error', async (t) => {
  const opened = []
  const behavior = { open: (ws) => opened.push(ws) }
  const { ask } = await serveApp(t, (app) => {
    app.websocket('/reply', (_req, res) => res.status(401).send('Who?'), behavior)
    app.websocket('/reject', () => Promise.reject(new HttpError(403)), behavior)
  })
  const refused = await ask('GET /reply', { headers: HANDSHAKE })
  const rejected = await ask('GET /reject', { headers: HANDSHAKE })
  assert.deepEqual([refused.status, refused.text, rejected.status, opened], [401, 'Who?', 403, []])
})

test('a WebSocket route is no route of HTTP', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .websocket('/only', {})
      .websocket('/both', {})
      .post('/both', () => ''),
  )
  assert.equal((await ask('GET /only')).status, 404)
  assert.equal((await ask('GET /both')).headers.allow, 'POST')
})

test("the upgrade handler gets the App's req, which is still valid after async middleware", async (t) => {
  const later = (_req, _res, next) => setTimeout(next, 5)
  const upgrade = (res, req) => res.upgrade({ user: req.getCookie('user'), ip: req.ip })
  const { url } = await serveApp(t, (app) => app.websocket('/', later, { upgrade, ...tellsUserData }))
  const client = await dial(t, url, { headers: { cookie: 'user=7' } })
  assert.deepEqual(await client.received(1), ['{"user":"7","ip":"127.0.0.1"}'])
})

test('res.upgrade and status 101 are errors in an ordinary route', async (t) => {
  const { ask, logged } = await serveApp(t, (app) => {
    app.get('/upgrade', (_req, res) => res.upgrade({}))
    app.get('/status', (_req, res) => res.writeStatus('101 Switching Protocols'))
  })
  for (const path of ['/upgrade', '/status'])
    assert.equal((await ask(`GET ${path}`, { headers: HANDSHAKE })).status, 500)
  assert.deepEqual(
    logged.map((error) => error.code),
    ['UNODE_INVALID_ARGUMENT', 'UNODE_INVALID_STATUS'],
  )
})

test('a behaviour is checked when it is registered', () => {
  const app = new App()
  for (const args of [[], [() => {}], ['text', {}]]) {
    assert.throws(() => app.websocket('/', ...args), { code: 'UNODE_INVALID_ARGUMENT' })
  }
  const bad = { message: 'x', maxPayloadLength: -1, idleTimeout: '10', maxBackpressure: 1.5, compression: 2 }
  for (const [name, value] of Object.entries(bad)) {
    assert.throws(() => app.websocket('/', { [name]: value }), {
      code: 'UNODE_INVALID_OPTION',
      message: new RegExp(name),
    })
  }
})

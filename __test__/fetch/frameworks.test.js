'use strict'
// The same behaviours through real Hono, Elysia and H3 apps.

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { gunzipSync } = require('node:zlib')
const { serve, serveStatic } = require('unode-rs/fetch')
const { ask, gate, head } = require('../support/client')
const { serveFetch } = require('../support/fetch')
const apps = require('../support/fetch-apps')
const { SCRIPT, publicFolder } = require('../support/public-folder')

// False comes first, while no server has replaced the globals.
const SETUPS = [false, true].flatMap((globals) => Object.keys(apps).map((name) => [name, globals]))

for (const [name, globals] of SETUPS) {
  const start = async (t) => {
    const [next, gone] = [gate(), gate()]
    const ticks = (async function* () {
      yield 'first'
      yield await next
    })()
    const files = serveStatic(publicFolder(t), { normalize: '/static' })
    const app = await apps[name]({ ticks, onGone: gone.open, files })
    return { ...(await serveFetch(t, app.fetch, { globals })), next, gone }
  }

  describe(`${name} with globals ${globals}`, () => {
    test('routes, with parameters, queries, redirects and the peer', async (t) => {
      const { ask } = await start(t)
      const { headers, json, bytes } = await ask('GET /users/z%C3%B6e?q=a+b')
      assert.deepEqual(json(), { id: 'zöe', q: 'a b' })
      assert.deepEqual([headers['content-length'], headers['access-control-allow-origin']], [`${bytes.length}`, '*'])
      assert.match((await ask('GET /moved')).headers.location, /\/there$/)
      assert.equal((await ask('GET /peer')).text, '127.0.0.1')
      assert.equal((await ask('GET /none')).status, 404)
    })

    test('JSON, short and long', async (t) => {
      const { ask } = await start(t)
      for (const value of [{ a: '東' }, { list: new Array(50_000).fill('é') }]) {
        const body = JSON.stringify(value)
        const reply = await ask('POST /json', { headers: { 'content-type': 'application/json' }, body })
        assert.deepEqual([reply.status, reply.json()], [201, value])
      }
    })

    test('forms, encoded and multipart', async (t) => {
      const { url } = await start(t)
      const post = async (body) => (await fetch(`${url}/form`, { method: 'POST', body })).json()
      assert.deepEqual(await post(new URLSearchParams({ name: 'a é' })), { name: 'a é' })
      const form = new FormData()
      form.set('name', 'ada')
      form.set('file', new Blob([SCRIPT.repeat(20)]), 'a.js')
      assert.deepEqual(await post(form), { name: 'ada', file: SCRIPT.repeat(20) })
    })

    test('cookies, in and out', async (t) => {
      const { text, headers } = await (await start(t)).ask('GET /cookies', { headers: { cookie: 'x=1; sent=yes' } })
      assert.deepEqual([text, headers['set-cookie'].map((line) => line.split(';')[0])], ['yes', ['a=1', 'b=2']])
    })

    test('a stream, piece by piece', async (t) => {
      const { connect, next } = await start(t)
      const wire = (await connect()).send(head('GET /stream'))
      await wire.received('first')
      next.open('second')
      await wire.received(/second\r\n0\r\n\r\n$/)
    })

    test('events, until the client leaves', async (t) => {
      const { connect, gone, logged } = await start(t)
      const wire = (await connect()).send(head('GET /events'))
      assert.match(await wire.received('data: first\n\n'), /content-type: text\/event-stream/)
      wire.socket.destroy()
      await gone
      assert.deepEqual(logged, [])
    })

    test('static files, compressed by the engine, with the headers of earlier middleware', async (t) => {
      const { ask } = await start(t)
      const { bytes, headers } = await ask('GET /static/app.js', { headers: { 'accept-encoding': 'gzip' } })
      assert.deepEqual([String(gunzipSync(bytes)), headers['access-control-allow-origin']], [SCRIPT, '*'])
      assert.equal((await ask('GET /static/app.js', { headers: { range: 'bytes=0-2' } })).text, 'let')
      assert.equal((await ask('GET /static/app.js', { headers: { 'if-none-match': headers.etag } })).status, 304)
      assert.equal((await ask('HEAD /static/app.js')).headers['content-length'], '4000')
      assert.equal((await ask('GET /static/none.js')).status, 404)
    })

    test("errors, by the framework's own rules", async (t) => {
      t.mock.method(console, 'error', () => {})
      const { ask, logged } = await start(t)
      assert.deepEqual([(await ask('GET /refused')).status, (await ask('GET /broken')).status, logged], [403, 500, []])
    })
  })
}

test("an app may stand in for the options, though it has members with options' names", async (t) => {
  const { Elysia } = require('elysia')
  const listening = gate()
  const server = serve(new Elysia().get('/', 'hi'), listening.open)
  t.after(() => server.close())
  assert.equal((await ask((await listening).port, 'GET /')).text, 'hi')
})

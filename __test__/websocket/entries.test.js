'use strict'
// What every entry point does alike. Each answers ordinary requests with `page`.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { describe, test } = require('node:test')
const { App } = require('unode-rs')
const express = require('unode-rs/express')
const { serve } = require('unode-rs/fetch')
const { ask, connect, gate, head, sleep, until } = require('../support/client')
const { HANDSHAKE, dial, dialRaw, echo, text } = require('../support/websocket')

const host = '127.0.0.1'

const ENTRIES = {
  async App(_t, log) {
    const app = new App({ logger: log }).all('/*', () => 'page')
    return { server: app, port: (await app.listen({ port: 0, host })).port, close: () => app.close() }
  },
  async express(t, log) {
    t.mock.method(console, 'error', log.error)
    const app = express().use((_req, res) => res.send('page'))
    const server = app.listen(0, host)
    await once(server, 'listening')
    return { server: app, port: server.address().port, close: () => new Promise((done) => server.close(done)) }
  },
  async fetch(_t, log) {
    const options = { bind: host, log, globals: false, signals: false, handleUncaught: false }
    const server = serve({ fetch: () => new Response('page'), ...options })
    return { server, port: (await server.listen()).port, close: () => server.close() }
  },
}

for (const [name, listen] of Object.entries(ENTRIES)) {
  describe(name, () => {
    async function start(t, path, behavior) {
      const logged = []
      const entry = await listen(t, { error: (error) => logged.push(error) })
      t.after(entry.close)
      assert.equal(entry.server.websocket(path, behavior), entry.server)
      return { ...entry, logged, url: `ws://${host}:${entry.port}` }
    }

    test('a path serves both a page and a socket, and closing says 1001', async (t) => {
      const { port, url, close } = await start(t, '/chat', echo)
      const client = await dial(t, `${url}/chat?x=1`)
      client.send('hello')
      assert.deepEqual(await client.received(1), ['hello'])
      assert.equal((await ask(port, 'GET /chat')).text, 'page')
      assert.equal((await ask(port, 'GET /other', { headers: HANDSHAKE })).text, 'page')
      assert.equal((await ask(port, 'GET /chat', { headers: { ...HANDSHAKE, Upgrade: 'other' } })).text, 'page')
      await close()
      assert.equal((await client.closed)[0], 1001)
    })

    test('publish reaches subscribers', async (t) => {
      const { server, url } = await start(t, '/*', { open: (ws) => ws.subscribe('news') })
      const client = await dial(t, url)
      assert.deepEqual([server.numSubscribers('news'), server.publish('news', 'hi', true)], [1, true])
      assert.deepEqual(await client.received(1), [Buffer.from('hi')])
    })

    test('the reply proves the key and takes the first protocol', async (t) => {
      const { port } = await start(t, '/', {})
      const headers = { Connection: 'keep-alive, upgrade', Upgrade: 'WebSocket', 'Sec-WebSocket-Protocol': 'b, a' }
      const { reply } = await dialRaw(t, port, headers)
      assert.match(reply, /^HTTP\/1.1 101 .*\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK\+xOo=\r\n/s)
      assert.match(reply, /\r\nSec-WebSocket-Protocol: b\r\n/)
    })

    test('an unsound handshake is refused', async (t) => {
      const { port } = await start(t, '/', { open: assert.fail })
      const answer = (headers, body) => ask(port, 'GET /', { headers: { ...HANDSHAKE, ...headers }, body })
      const old = await answer({ 'Sec-WebSocket-Version': '8' })
      assert.deepEqual([old.status, old.headers['sec-websocket-version']], [426, '13'])
      assert.equal((await answer({ 'Sec-WebSocket-Key': 'short' })).status, 400)
      assert.equal((await answer({ Connection: 'close' })).status, 400)
      assert.equal((await answer({ 'Content-Length': 1 }, 'x')).status, 400)
    })

    test('an upgrade handler of uWebSockets.js accepts after an await, with headers and user data', async (t) => {
      const { url } = await start(t, '/rooms/:room', {
        async upgrade(res, req, context) {
          const user = { room: req.getParameter(0), url: req.getUrl(), who: req.getQuery('who'), send: 'no method' }
          const [key, extensions] = [req.getHeader('sec-websocket-key'), req.getHeader('sec-websocket-extensions')]
          res.onAborted(assert.fail)
          await sleep(5)
          res.cork(() => {
            res.writeStatus('101 Switching Protocols').writeHeader('X-Room', 'yes')
            res.upgrade(user, key, 'second', extensions, context)
          })
        },
        open: (ws) => ws.send([ws.room, ws.getUserData().url, ws.who].join()),
      })
      const client = await dial(t, `${url}/rooms/a%20b?who=%C3%A9`, { protocols: ['first', 'second'] })
      assert.deepEqual(await client.received(1), ['a b,/rooms/a%20b,é'])
      assert.deepEqual([client.protocol, client.headers['x-room']], ['second', 'yes'])
    })

    test('an upgrade handler refuses by replying, and a throw is a 500', async (t) => {
      const upgrade = (res, req) => {
        if (req.getQuery() === 'split') res.upgrade({}, '', 'a\r\nX-Injected: 1')
        res.writeStatus('403 Not You').writeHeader('X-Peer', text(res.getRemoteAddressAsText())).end('No')
      }
      const { port, logged } = await start(t, '/', { upgrade })
      const refused = await ask(port, 'GET /', { headers: HANDSHAKE })
      assert.deepEqual(
        [refused.status, refused.reason, refused.headers['x-peer'], refused.text],
        [403, 'Not You', host, 'No'],
      )
      assert.equal((await ask(port, 'GET /?split', { headers: HANDSHAKE })).status, 500)
      assert.equal(logged[0].code, 'UNODE_INVALID_HEADER')
    })

    test('a client that leaves during the upgrade handler opens no socket', async (t) => {
      const [asked, left, opened] = [gate(), gate(), []]
      const upgrade = (res) => asked.open(res.onAborted(left.open))
      const { port } = await start(t, '/', { upgrade, open: (ws) => opened.push(ws) })
      const wire = (await connect(t, port)).send(head('GET /', HANDSHAKE))
      const res = await asked
      wire.socket.destroy()
      await left
      res.upgrade({})
      assert.deepEqual(opened, [])
    })

    test('a socket whose client left just before the upgrade still closes', async (t) => {
      const [asked, events] = [gate(), []]
      const behavior = { open: () => events.push('open'), close: (_ws, code) => events.push(code) }
      const { port } = await start(t, '/', { upgrade: (res) => asked.open(res), ...behavior })
      const wire = (await connect(t, port)).send(head('GET /', HANDSHAKE))
      const res = await asked
      wire.socket.resetAndDestroy()
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50)
      res.upgrade({})
      await until(() => events.length === 2)
      assert.deepEqual(events, ['open', 1006])
    })

    test('a bad or duplicate path throws', async (t) => {
      const { server } = await start(t, '/:a', {})
      assert.throws(() => server.websocket('/:b', {}), { code: 'UNODE_DUPLICATE_ROUTE' })
      assert.throws(() => server.websocket('no slash', {}), { code: 'UNODE_INVALID_ROUTE' })
    })
  })
}

test('Express: uwsApp has other names for the same sockets, which outlast server.timeout', async (t) => {
  const app = express()
  assert.equal(app.uwsApp.ws('/*', { open: (ws) => ws.subscribe('news') }), app.uwsApp)
  const server = app.listen(0, host).setTimeout(500)
  t.after(() => server.close())
  await once(server, 'listening')
  const client = await dial(t, `ws://${host}:${server.address().port}`)
  await sleep(600)
  assert.deepEqual([app.uwsApp.numSubscribers('news'), app.uwsApp.publish('news', 'hi')], [1, true])
  assert.deepEqual(await client.received(1), ['hi'])
})

test('Express: a WebSocket route on a mounted app, where it would never be served, throws', () => {
  const [early, late] = [express().websocket('/', {}), express()]
  assert.throws(() => express().use('/early', early), { code: 'UNODE_INVALID_ROUTE' })
  express().use('/late', late)
  assert.throws(() => late.websocket('/', {}), { code: 'UNODE_INVALID_ROUTE' })
})

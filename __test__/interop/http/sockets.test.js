'use strict'
// ws, socket.io and http-proxy-middleware, which take over the server's upgrades.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { once } = require('node:events')
const http = require('node:http')
const { test } = require('node:test')
const { createProxyMiddleware } = require('http-proxy-middleware')
const { Server: SocketIo } = require('socket.io')
const { io: connectIo } = require('socket.io-client')
const { WebSocket, WebSocketServer } = require('ws')
const { connect, gate, head } = require('../../support/client')
const { comparable, likeNode } = require('./sides')

const LARGE = randomBytes(3 * 2 ** 20)
/** socket.io gives up silently after its own limits, which a busy machine can reach. */
const LIMIT = { timeout: 120_000 }

const echoing = (options) =>
  new WebSocketServer(options).on('connection', (socket) => {
    socket.on('message', (data, binary) => socket.send(data, { binary }))
  })

/** Echoes a text and a large binary message, pings, and closes. */
async function converse(url) {
  const socket = new WebSocket(url)
  await once(socket, 'open')
  const echo = async (data) => {
    socket.send(data)
    return (await once(socket, 'message'))[0]
  }
  const [greeting, large] = [await echo('héllo'), await echo(LARGE)]
  socket.ping('p')
  const [pong] = await once(socket, 'pong')
  socket.close(4000, 'done')
  const [code] = await once(socket, 'close')
  return { greeting: `${greeting}`, isIntact: LARGE.equals(large), pong: `${pong}`, code, with: socket.extensions }
}

for (const perMessageDeflate of [false, true]) {
  test(`ws beside ordinary routes, ${perMessageDeflate ? 'with' : 'without'} compression`, LIMIT, async (t) => {
    const outcome = await likeNode(t, async ({ express, serve }) => {
      const { server, url, ask } = await serve(express().get('/', (_, res) => res.send('page')))
      const sockets = echoing({ server, perMessageDeflate, verifyClient: ({ req }) => req.url !== '/private' })
      const closed = once(sockets, 'connection').then(([socket]) => once(socket, 'close'))
      const talk = await converse(url)
      const [refusal] = await once(new WebSocket(`${url}/private`), 'error')
      return { ...talk, closed: `${await closed}`, refusal: refusal.message, page: (await ask('GET /')).text }
    })
    assert.deepEqual([outcome.isIntact, outcome.closed], [true, '4000,done'])
    assert.match(outcome.refusal, /401/)
  })
}

test('ws accepts an upgrade from inside a route, and notices a client that vanishes', LIMIT, async (t) => {
  const outcome = await likeNode(t, async ({ express, serve }) => {
    const sockets = echoing({ noServer: true })
    const app = express().get('/', (req) =>
      sockets.handleUpgrade(req, req.socket, Buffer.alloc(0), (socket) => sockets.emit('connection', socket)),
    )
    const client = new WebSocket((await serve(app)).url)
    const [[socket]] = await Promise.all([once(sockets, 'connection'), once(client, 'open')])
    socket.send('welcome')
    const [message] = await once(client, 'message')
    client.terminate()
    return [`${message}`, (await once(socket, 'close'))[0]]
  })
  assert.deepEqual(outcome, ['welcome', 1006])
})

for (const transports of [['polling'], ['websocket'], ['polling', 'websocket']]) {
  test(`socket.io over ${transports.join(' and then ')}`, LIMIT, async (t) => {
    const outcome = await likeNode(t, async ({ express, serve }) => {
      const { server, url, ask } = await serve(express().get('/', (_, res) => res.send('page')))
      const io = new SocketIo(server, { upgradeTimeout: LIMIT.timeout })
      const left = gate()
      io.on('connection', (socket) => {
        socket.on('echo', (data, answer) => answer(data, socket.handshake.address)).on('disconnect', left.open)
      })
      const client = connectIo(url, { transports, forceNew: true, reconnection: false, timeout: LIMIT.timeout })
      t.after(() => client.close())
      const upgraded = transports.length > 1 && once(client.io.engine, 'upgrade')
      await Promise.all([once(client, 'connect'), upgraded])
      const [bytes, address] = await new Promise((resolve) =>
        client.emit('echo', LARGE.subarray(0, 200_000), (...answer) => resolve(answer)),
      )
      io.emit('news', 'for all')
      const [news] = await once(client, 'news')
      const transport = client.io.engine.transport.name
      const [page, script] = [await ask('GET /'), await ask('GET /socket.io/socket.io.min.js')]
      client.close()
      const reason = await left
      await io.close()
      return { bytes, address, news, transport, reason, page: page.text, script: comparable(script) }
    })
    assert.deepEqual([outcome.transport, outcome.news, outcome.page], [transports.at(-1), 'for all', 'page'])
  })
}

test('http-proxy-middleware carries bodies, streams, departures and WebSockets', LIMIT, async (t) => {
  let left
  const origin = http.createServer((req, res) => {
    if (req.url === '/endless') return res.on('close', left.open).write('first')
    res.writeHead(201, { 'Set-Cookie': ['a=1', 'b=2'], 'X-For': req.headers['x-forwarded-for'], 'X-Url': req.url })
    req.pipe(res)
  })
  echoing({ server: origin })
  await once(origin.listen(0, '127.0.0.1'), 'listening')
  t.after(() => origin.close().closeAllConnections())

  const outcome = await likeNode(t, async ({ express, serve }) => {
    left = gate()
    const target = `http://127.0.0.1:${origin.address().port}`
    const { port, url, ask } = await serve(express().use(createProxyMiddleware({ target, ws: true, xfwd: true })))
    const { bytes, ...upload } = await ask('POST /upload?a=<1>', { body: LARGE })
    const wire = await connect(t, port)
    await wire.send(head('GET /endless')).received('first')
    wire.socket.destroy()
    await left
    return { upload: comparable({ ...upload, text: LARGE.equals(bytes) }), talk: await converse(url) }
  })
  assert.deepEqual([outcome.upload.text, outcome.talk.isIntact], [true, true])
})

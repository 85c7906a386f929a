'use strict'
// Sockets and listeners that pass between the engine, Node and other processes.

const assert = require('node:assert/strict')
const { fork } = require('node:child_process')
const { once } = require('node:events')
const https = require('node:https')
const net = require('node:net')
const { describe, test } = require('node:test')
const tls = require('node:tls')
const http = require('unode-rs/http')
const { localhost } = require('../support/certificates')
const { ask, head, until } = require('../support/client')
const { likeNode, portOf, sending, serveHttp } = require('../support/node-http')

const CONNECT = head('CONNECT example.test:443')
const LAST = head('GET /', { Connection: 'close' })

function forkReceiver(t) {
  const child = fork(require.resolve('./programs/receiver'))
  t.after(() => child.kill())
  return child
}

describe('descriptors', { skip: process.platform === 'win32' && 'Windows has none to pass' }, () => {
  test('a tunnel can be wrapped in TLS, and what is inside served as HTTP', async (t) => {
    const setUp = (server) =>
      server
        .on('request', (req, res) => res.end(`${req.socket.encrypted}`))
        .on('connect', (_, socket) => {
          socket.write('ready')
          server.emit('connection', new tls.TLSSocket(socket, { isServer: true, ...localhost }))
        })
    const { server, connect } = await serveHttp(t, setUp)
    const wire = await connect()
    await wire.send(CONNECT).received('ready')
    const secure = tls.connect({ socket: wire.socket, rejectUnauthorized: false })
    secure.write(LAST)
    assert.match((await secure.toArray()).join(''), /^HTTP\/1.1 200.*true$/s)
    await until(() => server.stats().connections === 0)
  })

  test('a tunnel counts as one connection until it closes', async (t) => {
    const setUp = (server) => server.on('connect', (_, socket) => socket.pipe(socket).write('ready'))
    await likeNode(t, setUp, async ({ server, connect }) => {
      const count = () => new Promise((resolve) => server.getConnections((_, number) => resolve(number)))
      const wire = await connect()
      await wire.send(CONNECT).received('ready')
      assert.equal(await count(), 1)
      wire.socket.end()
      await until(async () => (await count()) === 0)
    })
  })

  for (const [event, request] of [
    ['connection', LAST],
    ['connect', CONNECT + LAST],
  ]) {
    test(`the socket of ${event} can be sent to a child, and the server then closes`, async (t) => {
      const child = forkReceiver(t)
      const pass = (...args) => (event === 'connect' ? child.send(`${args[2]}`, args[1]) : child.send('', args[0]))
      const served = await serveHttp(t, (server) => server.on(event, pass))
      await once(child, 'message')
      const wire = await served.connect()
      // Bytes that the parent reads before the socket has left are lost, as in Node.
      if (event === 'connection') await once(child, 'message')
      assert.match(await wire.send(request).ended(), /from the child$/)
      await once(served.server.close(), 'close')
    })
  }

  test('a server can be sent to a child', async (t) => {
    const child = forkReceiver(t)
    const { server, port } = await serveHttp(t, () => {})
    await once(child, 'message')
    child.send('server', server)
    await once(child, 'message')
    server.close()
    assert.equal((await ask(port, 'GET /')).text, 'from the child')
  })

  test("the engine serves a listener that Node has bound, with the engine's own certificate", async (t) => {
    const bound = net.createServer()
    await once(bound.listen(0, '127.0.0.1'), 'listening')
    const server = http.createServer({ engine: { tls: localhost } }, (_, res) => res.end(`${server.stats().inFlight}`))
    const port = await portOf(t, server.listen(bound))
    const request = https.get({ host: '127.0.0.1', port, agent: false, rejectUnauthorized: false })
    assert.equal(`${await (await once(request, 'response'))[0].toArray()}`, '1')
    await once(server.close(), 'close')
    await assert.rejects(ask(port, 'GET /'), { code: 'ECONNREFUSED' })
  })
})

test('a listener for connection can read along from the first byte', async (t) => {
  const setUp = (server, log) =>
    server
      .on('connection', (socket) => socket.on('data', (data) => log(`${data}`)))
      .on('request', (_, res) => res.end('hello'))
  assert.deepEqual((await likeNode(t, setUp, sending(LAST))).log, [LAST])
})

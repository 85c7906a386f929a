'use strict'
// The Duplex that `upgrade` and `connect` give, compared with Node's socket.

const assert = require('node:assert/strict')
const { createHash, randomBytes } = require('node:crypto')
const { once } = require('node:events')
const net = require('node:net')
const { test } = require('node:test')
const { head, sleep, until } = require('../support/client')
const { handling, likeNode, sending, serveHttp } = require('../support/node-http')

const MiB = 2 ** 20
const OFFER = { Connection: 'keep-alive, Upgrade', Upgrade: 'echo' }
const UPGRADE = head('GET /path', OFFER)
const upgrading = (listener) => (server, log) => server.on('upgrade', (...args) => listener(...args, log))

/** A client that can go on writing after the server has ended. */
async function halfOpen(t, port) {
  const socket = net.connect({ port, host: '127.0.0.1', allowHalfOpen: true })
  t.after(() => socket.destroy())
  await once(socket, 'connect')
  return socket
}

for (const [event, request] of [
  ['upgrade', UPGRADE],
  ['connect', head('CONNECT example.test:443')],
]) {
  test(`${event} gets the request, the connection's socket and the early bytes`, async (t) => {
    const setUp = (server, log) => {
      const sockets = []
      server.on('connection', (socket) => sockets.push(socket))
      server.on(event, (req, socket, early) => {
        log(req.method, req.url, req.upgrade, req.headers, socket === req.socket, socket === sockets[0], `${early}`)
        socket.on('close', () => log('close')).write('ready;')
        socket.unshift(early)
        socket.pipe(socket)
      })
    }
    const { outcome } = await likeNode(t, setUp, async (served) => {
      const wire = await served.connect()
      await wire.send(`${request}early;`).received('early;')
      wire.socket.end('late;')
      await served.logged('close')
      return wire.ended()
    })
    assert.equal(outcome, 'ready;early;late;')
  })
}

test('without a listener, an offer to upgrade is an ordinary request, and CONNECT is dropped', async (t) => {
  const setUp = handling((req, res) => res.setHeader('Connection', 'close').end(`${req.upgrade}`))
  assert.match((await likeNode(t, setUp, sending(UPGRADE))).outcome, /false$/)
  assert.equal((await likeNode(t, setUp, sending(head('CONNECT example.test:443')))).outcome, '')
})

test('an upgrade waits for the reply that is pipelined before it', async (t) => {
  const setUp = (server) =>
    server.on('request', (_, res) => setTimeout(() => res.end('first'), 20)).on('upgrade', (_, raw) => raw.end(';raw'))
  assert.match(await sending(head('GET /') + UPGRADE)(await serveHttp(t, setUp)), /first;raw$/)
})

test('the body of a request for an upgrade comes first in head, however it arrives', async (t) => {
  const setUp = upgrading((_, socket, early) => socket.end(early))
  const served = await serveHttp(t, setUp)
  const request = head('POST /', { ...OFFER, 'Content-Length': 4 })
  assert.equal(await sending(`${request}bodyrest`)(served), 'bodyrest')
  const wire = (await served.connect()).send(`${request}bo`)
  await sleep(20)
  assert.equal(await wire.send('dyrest').ended(), 'bodyrest')
})

test('a request handler can accept an upgrade on the socket by hand', async (t) => {
  const setUp = handling(({ socket }) => {
    socket.write('switched;')
    socket.pipe(socket)
  })
  const wire = await (await serveHttp(t, setUp)).connect()
  await wire.send(UPGRADE).received('switched;')
  await wire.send('echo').received('switched;echo')
})

test('what is written before destroy or destroySoon arrives', async (t) => {
  for (const method of ['destroy', 'destroySoon']) {
    const setUp = upgrading((_, socket) => {
      socket.write('HTTP/1.1 401 Unauthorized\r\n')
      socket.write('0d0a', 'hex')
      socket[method]()
    })
    assert.equal((await likeNode(t, setUp, sending(UPGRADE))).outcome, 'HTTP/1.1 401 Unauthorized\r\n\r\n')
  }
})

test('each direction ends by itself', async (t) => {
  const setUp = upgrading((_, socket, __, log) => {
    socket.on('data', (data) => log(`${data}`))
    for (const event of ['finish', 'end', 'close']) socket.on(event, () => log(event))
    socket.end('done')
  })
  const { log } = await likeNode(t, setUp, async (served) => {
    const client = await halfOpen(t, served.port)
    client.resume().write(UPGRADE)
    await Promise.all([once(client, 'end'), served.logged('finish')])
    client.end('still heard')
    await served.logged('close')
  })
  assert.deepEqual(log, ['finish', 'still heard', 'end', 'close'])
})

test('an echo holds back a client that does not read, and loses nothing', async (t) => {
  let tunnel
  const setUp = upgrading((_, socket, early) => {
    tunnel = socket
    socket.write(early)
    socket.pipe(socket)
  })
  const client = await halfOpen(t, (await serveHttp(t, setUp)).port)
  const block = randomBytes(MiB)
  const [sent, received] = [createHash('sha1'), createHash('sha1')]
  client.write(UPGRADE)
  for (let count = 0; count < 96; count++) {
    sent.update(block)
    client.write(block)
  }
  await until(
    async () => tunnel?.bytesRead > MiB && tunnel.bytesRead === (await sleep(150).then(() => tunnel.bytesRead)),
  )
  assert.ok(tunnel.bytesRead < 64 * MiB && tunnel.readableLength + tunnel.writableLength < MiB)
  for await (const piece of client.end()) received.update(piece)
  assert.equal(received.digest('hex'), sent.digest('hex'))
})

test('a reset is an error for a listener, and only a close without one', async (t) => {
  const setUp = upgrading((req, socket, _, log) => {
    if (req.url === '/heard') socket.on('error', ({ code }) => log(code))
    socket.on('close', () => log(req.url)).write('ready')
  })
  const served = await serveHttp(t, setUp)
  for (const path of ['/heard', '/unheard']) {
    const wire = await served.connect()
    await wire.send(head(`GET ${path}`, OFFER)).received('ready')
    wire.socket.resetAndDestroy()
    await served.logged(path)
  }
  assert.deepEqual(served.log, ['ECONNRESET', '/heard', '/unheard'])
})

test("a tunnel outlives HTTP's timeouts and closeAllConnections, and close waits for it", async (t) => {
  const setUp = upgrading((_, socket) => socket.pipe(socket).write('ready;'))
  await likeNode(t, setUp, async ({ server, connect }) => {
    const wire = await connect()
    await wire.send(UPGRADE).received('ready;')
    Object.assign(server, { headersTimeout: 1, keepAliveTimeout: 1 })
    const closed = once(server.close(), 'close').then(() => wire.socket.writableEnded)
    server.closeAllConnections()
    await sleep(200)
    await wire.send('alive').received('alive')
    wire.socket.end()
    return closed
  })
})

'use strict'
// The Server object: listening, closing, sockets and timeouts.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const nodeHttp = require('node:http')
const net = require('node:net')
const path = require('node:path')
const { test } = require('node:test')
const { inherits, promisify } = require('node:util')
const http = require('unode-rs/http')
const { ask, gate, head, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { codeOf, handling, likeNode, normalized, sending, serveHttp } = require('../support/node-http')

const hello = (_, res) => res.end('hello')
const close = (server) => promisify(server.close).call(server)

test("a server is one of Node's, and dispatches through the emit of Node's prototype", async (t) => {
  const emit = t.mock.method(nodeHttp.Server.prototype, 'emit')
  const served = await serveHttp(t, handling(hello))
  await served.ask('GET /')
  assert.ok(served.server instanceof nodeHttp.Server)
  assert.ok(emit.mock.calls.some(({ arguments: [event] }) => event === 'request'))
})

test('Server works with new, without it, and as a base class of either style', async (t) => {
  function Old() {
    http.Server.call(this, hello)
  }
  inherits(Old, http.Server)
  class Modern extends http.Server {}
  for (const server of [new http.Server(hello), http.Server({}, hello), new Old(), new Modern(hello)]) {
    t.after(() => server.close())
    assert.equal((await ask(server.listen(0, '127.0.0.1').address().port, 'GET /')).text, 'hello')
  }
})

test('address() is ready when listen(0) returns, null after close, and the server can listen again', async () => {
  const server = http.createServer(hello)
  assert.deepEqual([server.address(), server.listening], [null, false])
  for (let round = 0; round < 2; round++) {
    const { port } = server.listen(0).address()
    assert.equal(server.listening, true)
    assert.equal((await ask(port, 'GET /')).text, 'hello')
    await close(server)
    assert.deepEqual([server.address(), server.listening], [null, false])
  }
})

test('listen takes its arguments in the shapes that Node takes', async () => {
  const shapes = [[], [0], ['0'], [undefined, '127.0.0.1'], [0, 'localhost', 16], [{ port: 0, host: '127.0.0.1' }]]
  for (const args of shapes) {
    const describe = async ({ createServer }) => {
      const server = createServer()
      await new Promise((resolve) => server.listen(...args, resolve))
      const address = { ...server.address(), port: server.address().port > 0 }
      await close(server)
      return address
    }
    assert.deepEqual(await describe(http), await describe(nodeHttp))
  }
})

test("misuse and a busy port give Node's errors", async (t) => {
  const setUp = handling(hello)
  const { outcome } = await likeNode(t, setUp, async ({ server, port }) => {
    const second = new server.constructor()
    const thrown = [
      () => server.listen(0),
      () => second.listen(70000),
      () => second.listen({}),
      () => second.listen(-1),
    ]
    const codes = thrown.map(codeOf)
    const [busy] = await once(second.listen(port, '127.0.0.1'), 'error')
    const unstarted = await close(second).catch(({ code }) => code)
    return [...codes, busy.code, busy.syscall, busy.address, busy.port === port, unstarted]
  })
  assert.ok(outcome.includes('EADDRINUSE') && !outcome.includes('no error'))
  assert.throws(() => http.createServer({ keepAliveTimeout: -1 }), { code: 'ERR_OUT_OF_RANGE' })
  assert.throws(() => http.createServer({ engine: { thread: 2 } }), { code: 'UNODE_INVALID_OPTION' })
})

test('a Unix socket is served, and a signal closes it', { skip: process.platform === 'win32' }, async (t) => {
  const folder = temporaryFolder(t)
  const [socketPath, controller] = [path.join(folder, 'socket'), new AbortController()]
  const server = http.createServer((req, res) => res.end(`${req.socket.remoteAddress}`))
  server.listen({ path: socketPath, signal: controller.signal, writableAll: true })
  assert.equal(server.address(), socketPath)
  assert.equal(fs.statSync(socketPath).mode & 0o222, 0o222)
  assert.equal((await ask(undefined, 'GET /', { socketPath })).text, 'undefined')
  controller.abort()
  await once(server, 'close')
})

test("a handle, and a socket that is emitted by hand, are served by Node's own code", async (t) => {
  const server = http.createServer(hello)
  const front = net.createServer((socket) => server.emit('connection', socket)).listen(0, '127.0.0.1')
  const donor = net.createServer().listen(0, '127.0.0.1')
  t.after(() => front.close())
  await Promise.all([once(front, 'listening'), once(donor, 'listening')])
  assert.equal((await ask(front.address().port, 'GET /')).text, 'hello')
  await once(server.listen(donor), 'listening')
  assert.equal((await ask(server.address().port, 'GET /')).text, 'hello')
  await close(server)
})

test('one socket object stands for a connection, from connection to close', async (t) => {
  const setUp = (server, log) => {
    let first
    server.on('connection', (socket) => {
      first = socket.setNoDelay().setKeepAlive(true).setTimeout(0)
      socket.on('end', () => log('end')).on('close', () => log(socket.destroyed, socket.writable) ?? log('close'))
    })
    server.on('request', (req, res) => {
      const { socket } = req
      log([res.socket, req.connection, res.connection, socket].map((each) => each === first))
      log(socket instanceof net.Socket, socket.server === server, socket.readable, socket.writable, socket.encrypted)
      log(socket.remoteAddress, socket.remoteFamily, socket.localAddress, socket.localPort === server.address().port)
      log(socket.readyState, socket.pending, socket.bytesRead > 0, socket.bytesWritten > 0)
      res.end(`port ${socket.remotePort} for ${req.url};`)
    })
  }
  await likeNode(t, setUp, async (served) => {
    const wire = await served.connect()
    for (const url of ['/1', '/2']) await wire.send(head(`GET ${url}`)).received(`${wire.socket.localPort} for ${url};`)
    const count = await promisify(served.server.getConnections).call(served.server)
    wire.socket.end()
    await served.logged('close')
    return count
  })
})

test('an IPv4 client of a listener on every address has the address that Node gives it', async (t) => {
  const addressOn = async ({ createServer }) => {
    const server = createServer((req, res) => res.end(req.socket.remoteAddress + req.socket.remoteFamily)).listen(0)
    t.after(() => server.close())
    return (await ask(server.address().port, 'GET /')).text
  }
  assert.equal(await addressOn(http), await addressOn(nodeHttp))
})

test('a socket that is destroyed on connection gets no request', async (t) => {
  const setUp = (server, log) =>
    server.on('connection', (socket) => socket.destroy()).on('request', () => log('served'))
  const { log } = await likeNode(t, setUp, sending(head('GET /')))
  assert.deepEqual(log, [])
})

test('ending the socket after a reply delivers all of it first', async (t) => {
  const setUp = handling((req, res) => {
    res.end(Buffer.alloc(Number(req.url.slice(1)), 'x'))
    req.socket.end()
  })
  for (const size of [10, 8 * 2 ** 20]) await likeNode(t, setUp, sending(head(`GET /${size}`)))
})

test('ending the socket midway through a reply delivers what was written', async (t) => {
  const setUp = handling((req, res) => {
    res.write('part')
    req.socket.end()
  })
  assert.match(await sending(head('GET /'))(await serveHttp(t, setUp)), /part\r\n$/)
})

test('a handler can write its reply to the socket by hand', async (t) => {
  const setUp = handling((req) => req.socket.end('HTTP/1.1 200 By hand\r\n\r\nraw'))
  const { outcome } = await likeNode(t, setUp, sending(head('GET /')))
  assert.equal(outcome, 'HTTP/1.1 200 By hand\r\n\r\nraw')
})

test('close waits for a request in flight, while closeIdleConnections and closeAllConnections choose', async (t) => {
  const setUp = handling((req, res, log) => (req.url === '/idle' ? res.end('hello') : log('waiting')))
  await likeNode(t, setUp, async ({ server, connect, logged }) => {
    const [idle, busy] = [await connect(), await connect()]
    await idle.send(head('GET /idle')).received('hello')
    busy.send(head('GET /busy'))
    await logged('waiting')
    server.closeIdleConnections()
    await idle.ended()
    const closed = close(server)
    const wasOpen = !busy.closed
    server.closeAllConnections()
    return [wasOpen, await busy.ended(), await closed]
  })
})

test('keepAliveTimeout can be set after listen, and is announced', async (t) => {
  const served = await serveHttp(t, handling(hello))
  served.server.keepAliveTimeout = 65_000
  const wire = await served.connect()
  await wire.send(head('GET /')).received('Keep-Alive: timeout=65\r\n')
  served.server.keepAliveTimeout = 1
  await wire.ended()
})

test('headersTimeout and requestTimeout can be set after listen, and give 408', async (t) => {
  const setUp = handling((req, _, log) => req.on('error', ({ code }) => log(code)))
  const served = await serveHttp(t, setUp)
  Object.assign(served.server, { headersTimeout: 300, requestTimeout: 50 })
  const late = 'HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n'
  assert.equal(await sending('GET / HTTP/1.1\r\nHost:')(served), late)
  assert.equal(await sending(`${head('POST /', { 'Content-Length': 9 })}part`)(served), late)
  await served.logged('ECONNRESET')
})

test('an idle socket times out: a listener decides, and without one it is destroyed', async (t) => {
  const setUp = handling((req, res, log) => {
    res.on('close', () => log(req.url))
    if (req.url === '/heard') res.setTimeout(20, () => res.end('too slow'))
    else req.setTimeout(20)
  })
  await likeNode(t, setUp, async (served) => {
    const texts = [(await served.ask('GET /heard')).text, await sending(head('GET /unheard'))(served)]
    await served.logged('/unheard')
    served.server.setTimeout(20, (socket) => socket.end('silent'))
    return [...texts, await (await served.connect()).ended()]
  })
})

test('timeout spares a kept connection, and ends one that stops reading a large reply', async (t) => {
  const setUp = handling((req, res, log) => {
    res.on('close', () => log(req.url, res.writableFinished) ?? log(req.url))
    res.end(req.url === '/large' ? Buffer.alloc(64 * 2 ** 20) : 'hello')
  })
  const served = await serveHttp(t, setUp)
  Object.assign(served.server, { keepAliveTimeout: 60_000, timeout: 500 })
  const kept = await served.connect()
  await kept.send(head('GET /')).received('hello')
  const stalled = await served.connect()
  stalled.send(head('GET /large')).socket.pause()
  await served.logged('/large')
  await kept.send(head('GET /')).received(/hello.*hello/s)
  assert.deepEqual(served.log[2], ['/large', false])
})

test('maxRequestsPerSocket is announced and ends the connection', async (t) => {
  const setUp = (server) => Object.assign(server, { maxRequestsPerSocket: 2 }).on('request', hello)
  await likeNode(t, setUp, async (served) => {
    const wire = await served.connect()
    await wire.send(head('GET /')).received('hello')
    return normalized(await wire.send(head('GET /')).received(/hello.*hello/s))
  })
})

test('maxConnections turns further clients away', async (t) => {
  const release = gate()
  const setUp = handling((_, res, log) => log('waiting') ?? release.then(() => res.end('hello')))
  const served = await serveHttp(t, setUp)
  served.server.maxConnections = 1
  const first = served.ask('GET /')
  await served.logged('waiting')
  const second = (await served.connect()).send(head('GET /'))
  await until(() => second.closed)
  release.open()
  assert.deepEqual([(await first).text, served.log], ['hello', ['waiting']])
})

test('drop tells of a client that maxConnections has turned away', async (t) => {
  const drops = new Map()
  const setUp = (server) =>
    Object.assign(server, { maxConnections: 1 })
      .on('request', hello)
      .on('drop', (ends) => drops.set(server, ends))
  await likeNode(t, setUp, async ({ server, port, connect }) => {
    await (await connect()).send(head('GET /')).received('hello')
    const { localPort: clientPort } = (await connect()).socket
    const { localPort, remotePort, ...rest } = await until(() => drops.get(server))
    assert.deepEqual([localPort, remotePort], [port, clientPort])
    return rest
  })
})

'use strict'
// What can be seen of HTTP/3 without a client for it. The rest is in __test__/interop/transports.

const assert = require('node:assert/strict')
const { createSocket } = require('node:dgram')
const { once } = require('node:events')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { localhost } = require('../support/certificates')
const { askOn, askSecurely, openSession } = require('../support/secure')

const HOST = '127.0.0.1'
const OPTIONS = { tls: localhost, http3: true }
const routes = (app) => app.get('/', () => 'hello').get('/own', (_req, res) => res.header('Alt-Svc', 'clear').send())

test('HTTP/3 is announced only when it is on, and a handler has the last word', async (t) => {
  const { port, url } = await serveApp(t, routes, OPTIONS)
  const announcement = `h3=":${port}"; ma=86400`
  assert.equal((await askSecurely(port, 'GET /')).headers['alt-svc'], announcement)
  assert.equal((await askOn(openSession(t, url))).headers['alt-svc'], announcement)
  assert.equal((await askSecurely(port, 'GET /own')).headers['alt-svc'], 'clear')
  const without = await serveApp(t, routes, { tls: localhost })
  assert.equal((await askSecurely(without.port, 'GET /')).headers['alt-svc'], undefined)
})

test('the UDP port ignores noise, and offers QUIC version 1 for an unknown version', async (t) => {
  const { port } = await serveApp(t, routes, OPTIONS)
  const socket = createSocket('udp4')
  t.after(() => socket.close())
  const connectionId = [8, 1, 2, 3, 4, 5, 6, 7, 8]
  socket.send('noise', port, HOST)
  socket.send(Buffer.concat([Buffer.from([0xc0, 10, 10, 10, 10, ...connectionId, ...connectionId])], 1200), port, HOST)
  const [packet] = await once(socket, 'message')
  assert.equal(packet.readUInt32BE(1), 0)
  assert.ok(packet.subarray(23).includes(Buffer.from([0, 0, 0, 1])))
})

test('a closed server can listen on its port again at once', async (t) => {
  const { app, port } = await serveApp(t, routes, OPTIONS)
  for (let round = 0; round < 5; round++) {
    await app.close()
    assert.equal((await app.listen({ port, host: HOST })).port, port)
  }
})

test('listen fails where HTTP/3 cannot be served', async (t) => {
  const { app, port } = await serveApp(t, routes)
  const busy = createSocket('udp4').bind(port, HOST)
  t.after(() => busy.close())
  await Promise.all([once(busy, 'listening'), app.close()])
  await assert.rejects(new App(OPTIONS).listen({ port, host: HOST }), { code: 'EADDRINUSE', message: /udp/ })
  await assert.rejects(new App(OPTIONS).listen({ path: 'unused.sock' }), { code: 'ENOTSUP', message: /needs a port/ })
  const old = new App({ ...OPTIONS, tls: { ...localhost, maxVersion: 'TLSv1.2' } })
  await assert.rejects(old.listen({ port: 0, host: HOST }), { code: 'UNODE_INVALID_TLS', message: /TLSv1\.3/ })
})

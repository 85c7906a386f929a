'use strict'
// What a handler that was written for HTTP/1 does with its socket concerns only its own stream.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { TLSSocket } = require('node:tls')
const { inspect } = require('node:util')
const express = require('unode-rs/express')
const https = require('unode-rs/https')
const { localhost } = require('../support/certificates')
const { gate, until } = require('../support/client')
const { portOf } = require('../support/node-http')
const { askOn, openSession } = require('../support/secure')

async function serve(t, handler, setUp = () => {}) {
  const server = https.createServer(localhost, handler)
  setUp(server)
  return openSession(t, `https://127.0.0.1:${await portOf(t, server.listen(0, '127.0.0.1'))}`)
}

const ENDINGS = {
  'an error after the head': (_req, res, next) => res.write('half', () => next(new Error('late'))),
  'req.socket.destroy()': (req) => req.socket.destroy(new Error('unwanted')),
  'res.socket.end()': (_req, res) => res.socket.end(),
  'req.setTimeout()': (req) => req.setTimeout(20),
}

for (const [name, end] of Object.entries(ENDINGS)) {
  test(`${name} resets its stream and no other`, async (t) => {
    const release = gate()
    const app = express().set('env', 'test').get('/doomed', end)
    app.get('/', (_req, res) => release.then(() => res.send('spared')))
    const session = await serve(t, app)
    const other = askOn(session)
    await assert.rejects(askOn(session, { ':path': '/doomed' }), { code: 'ERR_HTTP2_STREAM_ERROR' })
    release.open()
    assert.equal((await other).text, 'spared')
  })
}

test('a socket closes with its stream, whether that is cancelled or finished', async (t) => {
  const [sockets, closed] = [[], []]
  const session = await serve(t, (req, res) => {
    sockets.push(req.socket)
    req.socket.once('close', function () {
      closed.push(this === req.socket && req.url)
    })
    if (req.url === '/finished') res.end()
  })
  const [cancelled] = ['/cancelled', '/open'].map((path) => session.request({ ':path': path }).on('error', () => {}))
  await askOn(session, { ':path': '/finished' })
  cancelled.destroy(new Error('enough'))
  await until(() => closed.length === 2)
  assert.deepEqual(closed, ['/finished', '/cancelled'])
  assert.deepEqual([sockets[0].writable, sockets[1].writable], [false, true])
})

test("a stream's socket has the facts of its connection, and keeps what is put on it", async (t) => {
  const session = await serve(t, ({ socket }, res) => {
    socket.visits = (socket.visits ?? 0) + 1
    inspect(socket)
    const facts = [socket instanceof TLSSocket, socket.encrypted, socket.remoteAddress, socket.getProtocol()]
    res.end(JSON.stringify([...facts, socket.setNoDelay() === socket, socket.visits]))
  })
  await askOn(session)
  assert.deepEqual((await askOn(session)).json(), [true, true, '127.0.0.1', 'TLSv1.3', true, 2])
})

test("a request's own timeout outlasts server.timeout, and is told to its listener", async (t) => {
  const handler = (_req, res) => res.setTimeout(2200, () => res.end('late'))
  const session = await serve(t, handler, (server) => server.setTimeout(2000))
  assert.equal((await askOn(session)).text, 'late')
})

test('a server that tracks connections finds req.socket among them, and res.socket is still the stream', async (t) => {
  const [known, closed] = [new Set(), gate()]
  const handler = (req, res) => {
    res.socket.on('close', closed.open)
    res.end(String(known.has(req.socket)))
  }
  const session = await serve(t, handler, (server) => server.on('secureConnection', (socket) => known.add(socket)))
  assert.equal((await askOn(session)).text, 'true')
  await closed
  assert.equal(session.destroyed, false)
})

'use strict'
// Unusual heads, replies and writes to the socket, compared with Node on the wire.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { head } = require('../support/client')
const { handling, likeNode, sending, serveHttp } = require('../support/node-http')

const LAST = head('GET /last', { Connection: 'close' })

for (const [what, reply] of Object.entries({
  'a length on 304': (res) => res.writeHead(304, { 'Content-Length': 42 }).end(),
  'chunking on 204': (res) => res.writeHead(204, { 'Transfer-Encoding': 'chunked' }).end(),
  'two lengths': (res) => res.writeHead(200, { 'Content-Length': [1, 1] }).end('a'),
  'a final 1xx': (res) => res.writeHead(102).end(),
  'spelt trailers': (res) => {
    res.writeHead(200).addTrailers({ 'x-mD5': 'a' })
    res.end('body')
  },
  'no framing': (res) => {
    for (const name of ['Content-Length', 'Transfer-Encoding']) res.removeHeader(name)
    res.end('body')
  },
  'socket writes between chunks': (res) => {
    res.flushHeaders()
    for (const piece of 'abc') {
      res.write(piece)
      res.socket.write(`1\r\n${piece.toUpperCase()}\r\n`)
    }
    res.end()
  },
  'socket writes within a length': (res) => {
    res.writeHead(200, { 'Content-Length': 3 }).flushHeaders()
    res.write('a')
    res.socket.write('b')
    res.end('c')
  },
  'a socket write behind a held piece': (res) => {
    res.write('a')
    res.socket.write('1\r\nb\r\n')
    res.end('c')
  },
  'a socket write after the end': (res) => res.end('a').req.socket.write('behind'),
})) {
  const isReordered = /between chunks|held piece/.test(what) && Number.parseInt(process.versions.node, 10) >= 26
  const skip = isReordered && 'Node 26 holds chunks back, so that socket writes overtake them'
  test(`a reply with ${what} is sent as Node sends it`, { skip }, async (t) => {
    const setUp = handling((req, res) => (req.url === '/last' ? res.end('last') : reply(res)))
    await likeNode(t, setUp, sending(head('GET /') + LAST))
  })
}

for (const [what, text] of Object.entries({
  'an absolute target without a path': head('GET http://a.test?b#c'),
  'a rare method': head('M-SEARCH *'),
  'equal lengths': `${head('POST /', { 'Content-Length': 1, 'content-length': 1 })}a`,
  'a wrong byte before its end': 'GET / HTTP/1.1\r\nHost: a\r\nA\x01',
  'long extensions': `${head('POST /', { 'Transfer-Encoding': 'chunked' })}${`1;${'x'.repeat(9000)}\r\na\r\n`.repeat(3)}0\r\n\r\n`,
})) {
  test(`a request with ${what} is read as Node reads it`, async (t) => {
    const setUp = handling((req, res) => req.resume().on('end', () => res.end(`${req.method} ${req.url}`)))
    await likeNode(t, setUp, sending(text + LAST))
  })
}

for (const [line, status] of [
  ['1;a="b\\";c"', 200],
  ['1;a="b', 400],
  ['1;a="b\\"', 400],
  ['1;a\0', 400],
  ['1 ;a', 400],
]) {
  test(`the chunk line ${JSON.stringify(line)} gets ${status}, as in Node`, async (t) => {
    const setUp = handling((req, res) => req.resume().on('end', () => res.end()))
    const text = `${head('POST /', { 'Transfer-Encoding': 'chunked' })}${line}\r\na\r\n0\r\n\r\n${LAST}`
    assert.match((await likeNode(t, setUp, sending(text))).outcome, new RegExp(`^HTTP/1.1 ${status}`))
  })
}

test('clientError has the packet and the place, before the head is whole', async (t) => {
  const setUp = (server, log) =>
    server.on('clientError', ({ code, rawPacket, bytesParsed }, socket) => {
      log(code, `${rawPacket}`, bytesParsed)
      socket.destroy()
    })
  assert.deepEqual((await likeNode(t, setUp, sending('GEX'))).log, [['HPE_INVALID_METHOD', 'GEX', 2]])
})

test('a handler can wait for the request that is pipelined behind its own', async (t) => {
  const setUp = (server) =>
    server.once('request', (_, first) =>
      server.once('request', (_, second) => {
        second.end('second')
        setImmediate(() => first.end('first'))
      }),
    )
  assert.match((await likeNode(t, setUp, sending(head('GET /') + LAST))).outcome, /first.*second$/s)
})

test('a request beyond maxRequestsPerSocket is dropped with 503', async (t) => {
  const setUp = (server, log) =>
    Object.assign(server, { maxRequestsPerSocket: 1 })
      .on('request', (_, res) => res.end())
      .on('dropRequest', ({ url }) => log(url))
  assert.deepEqual((await likeNode(t, setUp, sending(head('GET /') + LAST))).log, ['/last'])
})

test('close serves the requests that have been sent', async (t) => {
  const setUp = (server) =>
    server.once('request', () => server.close()).on('request', (req, res) => setImmediate(() => res.end(req.url)))
  assert.match(await sending(head('GET /a') + head('GET /b'))(await serveHttp(t, setUp)), /\/a.*close.*\/b$/s)
})

test('a connection that is busy at close carries one more request', async (t) => {
  const setUp = (server) => server.once('request', () => server.close()).on('request', (req, res) => res.end(req.url))
  const wire = await (await serveHttp(t, setUp)).connect()
  wire.send(head('GET /a')).socket.once('data', () => wire.send(head('GET /b')))
  assert.match(await wire.ended(), /keep-alive.*\/a.*close.*\/b$/s)
})

test('closeAllConnections spares the clients that come after it', async (t) => {
  const served = await serveHttp(t, (server) => server.on('request', (_, res) => res.end('hello')))
  for (let round = 0; round < 50; round++) {
    served.server.closeAllConnections()
    assert.equal((await served.ask('GET /')).text, 'hello')
  }
})

test('resetAndDestroy is an error for the client', async (t) => {
  const setUp = handling((req) => req.socket.resetAndDestroy())
  const { outcome } = await likeNode(t, setUp, ({ ask }) => ask('GET /').catch(({ syscall }) => syscall))
  assert.equal(outcome, 'read')
})

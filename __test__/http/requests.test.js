'use strict'
// What a handler sees of a request, compared with Node.

const assert = require('node:assert/strict')
const { IncomingMessage } = require('node:http')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const { gate, head, sleep } = require('../support/client')
const { handling, likeNode, normalized, sending, serveHttp } = require('../support/node-http')

const CLOSE = { Connection: 'close' }
const facts = (req) => {
  const { method, url, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders, upgrade } = req
  const distinct = { ...req.headersDistinct }
  return { method, url, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders, distinct, upgrade }
}
const reporting = handling((req, res, log) => {
  if (req.url === '/swapped') Object.setPrototypeOf(req, Object.create(IncomingMessage.prototype))
  log(facts(req))
  res.end()
})

const REPEATS = [
  ...['hOST: a', 'Cookie: a=1', 'X-List: 1', 'User-Agent: first', 'COOKIE: b=2', 'x-list: 2', 'User-Agent: second'],
  ...['Set-Cookie: a', 'Set-Cookie: b', 'Empty:', 'Padded: \t b c ', 'Latin: caf\xe9', 'Connection: close'],
].join('\r\n')

for (const path of ['/', '/swapped']) {
  test(`headers keep their spelling and order, and repeats follow Node's rules, at ${path}`, async (t) => {
    const { log } = await likeNode(t, reporting, sending(`GET ${path} HTTP/1.1\r\n${REPEATS}\r\n\r\n`))
    assert.equal(log[0].headers['user-agent'], 'first')
  })
}

test('joinDuplicateHeaders joins every repeat', async (t) => {
  const exercise = sending(`GET / HTTP/1.1\r\n${REPEATS}\r\n\r\n`)
  const { log } = await likeNode(t, reporting, exercise, { joinDuplicateHeaders: true })
  assert.equal(log[0].headers['user-agent'], 'first, second')
})

test('a lone Set-Cookie is a list, and names from Object.prototype are plain headers', async (t) => {
  const fields = { 'Set-Cookie': 'a', constructor: 'b', ['__proto__']: 'c', ...CLOSE }
  await likeNode(t, reporting, sending(head('GET /', fields)))
})

for (const target of [
  '/a"b<c>`d?q="x"&r=<y>',
  '/page#part?x',
  '/?',
  '//a//../b',
  '/%zz{|}',
  'http://a.test/b?c',
  '*',
]) {
  test(`the target ${target} arrives as it was sent`, async (t) => {
    const { log } = await likeNode(t, reporting, sending(head(`OPTIONS ${target}`, CLOSE)))
    assert.equal(log[0].url, target)
  })
}

test('raw characters survive on a kept connection, in a head that arrives in pieces, beside a body', async (t) => {
  const setUp = handling(async (req, res) => res.end(`${req.url} ${req.rawHeaders[0]} ${await text(req)};`))
  const wire = await (await serveHttp(t, setUp)).connect()
  const body = 'GET /<"> HTTP/1.1'
  wire.send(head('POST /<1>', { 'Content-Length': body.length }))
  await sleep(20)
  await wire.send(body).received(`/<1> Host ${body};`)
  for (const piece of head('GET /?"2"').match(/.{1,5}/gs)) await sleep(2, wire.send(piece))
  await wire.received('/?"2" Host ;')
})

test('pipelined requests have all their headers', async (t) => {
  const served = await serveHttp(t, reporting)
  await sending(head('GET /1', { 'X-One': '1' }) + head('GET /2', { 'X-Two': '2', ...CLOSE }))(served)
  const { headers, rawHeaders } = served.log[1]
  assert.deepEqual(headers, { host: 'localhost', 'x-two': '2', connection: 'close' })
  assert.deepEqual(rawHeaders, ['Host', 'localhost', 'X-Two', '2', 'Connection', 'close'])
})

test('method, url, headers and rawHeaders can be replaced', async (t) => {
  const setUp = handling((req, res, log) => {
    req.headers.added = req.method = req.url = 'changed'
    log(req.method, req.url, req.rawHeaders, req.headers.added)
    Object.assign(req, { rawHeaders: ['X', 'y'], headers: { only: '1' } })
    log(req.headers, req.rawHeaders)
    res.end()
  })
  await likeNode(t, setUp, sending(head('GET /', CLOSE)))
})

const BODIES = {
  'no body': head('GET /', CLOSE),
  'a small body': `${head('POST /', { 'Content-Length': 3, ...CLOSE })}\xc3\xa9a`,
  'a large body': head('PUT /', { 'Content-Length': 500_000, ...CLOSE }) + 'x'.repeat(500_000),
  'chunks and trailers': `${head('POST /', { 'Transfer-Encoding': 'chunked', ...CLOSE })}1\r\na\r\n0\r\nx-sum: 1\r\n\r\n`,
}

for (const [name, request] of Object.entries(BODIES)) {
  test(`${name} is read as in Node, even after a wait`, async (t) => {
    const setUp = handling(async (req, res, log) => {
      await sleep(5)
      log(await text(req), req.complete, req.readableEnded, req.trailers, req.rawTrailers)
      res.end()
    })
    await likeNode(t, setUp, sending(request))
  })

  test(`${name} still ends and closes when nobody reads it`, async (t) => {
    const setUp = handling((req, res, log) => {
      req.on('end', () => log('end')).on('close', () => log('close'))
      res.end()
    })
    const { log } = await likeNode(t, setUp, async (served) => {
      const wire = await served.connect()
      wire.send(request.replace('Connection: close\r\n', ''))
      await served.logged('close')
    })
    assert.deepEqual(log, ['end', 'close'])
  })
}

test('a body can still be read after the reply has ended', async (t) => {
  const setUp = handling((req, res, log) => {
    let body = ''
    req.on('data', (piece) => (body += piece)).on('end', () => log(body))
    res.end('early')
  })
  await likeNode(t, setUp, async (served) => {
    const wire = await served.connect()
    await wire.send(`${head('POST /', { 'Content-Length': 4 })}ab`).received('early')
    wire.send('cd')
    await served.logged('abcd')
  })
})

test('a paused request holds its client back, and then gets everything', async (t) => {
  const [size, reading] = [64 * 2 ** 20, gate()]
  const setUp = handling(async (req, res) => {
    await reading
    let length = 0
    for await (const piece of req) length += piece.length
    res.end(`got ${length}`)
  })
  const wire = await (await serveHttp(t, setUp)).connect()
  wire.send(head('POST /', { 'Content-Length': size })).socket.write(Buffer.alloc(size))
  await sleep(200)
  assert.ok(wire.socket.writableLength > 0)
  reading.open()
  await wire.received(`got ${size}`)
})

const EXPECTING = head('POST /', { 'Content-Length': 2, Expect: '100-continue', ...CLOSE })
const echo = async (req, res) => res.end(await text(req))
const continuing = async (served) => {
  const wire = await served.connect()
  await wire.send(EXPECTING).received('100 Continue\r\n\r\n')
  return normalized(await wire.send('ab').ended())
}

test('without a checkContinue listener, the client is told to go on', async (t) => {
  const { outcome } = await likeNode(t, handling(echo), continuing)
  assert.match(outcome, /ab$/)
})

test('checkContinue can accept a body', async (t) => {
  const setUp = (server) =>
    server.on('checkContinue', (req, res) => {
      res.writeContinue()
      echo(req, res)
    })
  await likeNode(t, setUp, continuing)
})

test('checkContinue can refuse a body, which closes the connection', async (t) => {
  const setUp = (server) => server.on('checkContinue', (_, res) => res.writeHead(413).end())
  const { outcome } = await likeNode(t, setUp, sending(EXPECTING.replace('Connection: close\r\n', '')))
  assert.match(outcome, /^HTTP\/1.1 413/)
})

test('another expectation gets 417, or goes to checkExpectation', async (t) => {
  const exercise = sending(head('GET /', { Expect: 'more', ...CLOSE }))
  assert.match((await likeNode(t, handling(echo), exercise)).outcome, /^HTTP\/1.1 417/)
  const setUp = (server) => server.on('checkExpectation', (req, res) => res.end(req.headers.expect))
  assert.match((await likeNode(t, setUp, exercise)).outcome, /more$/)
})

test('requireHostHeader and maxHeaderSize reach the engine', async (t) => {
  const setUp = (server) => server.on('request', (_, res) => res.end())
  const served = await serveHttp(t, setUp, { options: { requireHostHeader: false, maxHeaderSize: 40_000 } })
  assert.match(await sending('GET / HTTP/1.1\r\nConnection: close\r\n\r\n')(served), /^HTTP\/1.1 200/)
  assert.match(await sending(head('GET /', { A: 'x'.repeat(30_000), ...CLOSE }))(served), /^HTTP\/1.1 200/)
})

const refusesExtraHeaders = Number.parseInt(process.versions.node, 10) >= 26 && 'Node 26 refuses such a request'

test('headers beyond a maxHeadersCount that was set before listen() fare as in Node', async (t) => {
  const setUp = (server) =>
    Object.assign(server, { maxHeadersCount: 4 }).on('request', (req, res) => res.end(`${Object.keys(req.headers)}`))
  await likeNode(t, setUp, async ({ ask }) => {
    const { status, text } = await ask('GET /', { headers: { Host: 'a', A: 1, B: 2, C: 3, D: 4 } })
    return [status, text]
  })
})

test('headers beyond maxHeadersCount are left out, whenever it is set', { skip: refusesExtraHeaders }, async (t) => {
  const setUp = (server) =>
    Object.assign(server, { maxHeadersCount: 4 }).on('request', (req, res) => res.end(`${Object.keys(req.headers)}`))
  const { outcome } = await likeNode(t, setUp, async ({ server, ask }) => {
    const names = async (headers) => (await ask('GET /', { headers: { Host: 'a', ...headers } })).text
    const before = await names({ A: 1, B: 2, C: 3, D: 4 })
    server.maxHeadersCount = 2
    return [before, await names({ A: 1, B: 2 })]
  })
  assert.deepEqual(outcome, ['host,a,b,c', 'host,a'])
})

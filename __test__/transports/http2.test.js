'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { constants } = require('node:http2')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { localhost } = require('../support/certificates')
const { gate, head, sleep, until } = require('../support/client')
const { askOn, connectSecurely, openSession } = require('../support/secure')
const { END_STREAM, OPENING, Type, cancelFrame, frame, frameFrom, framesOf, headFrame } = require('./frames')

const POST = { ':method': 'POST' }

/** `held` lists the requests for /held, which wait for `release`. */
async function serve(t, options) {
  const [held, release] = [[], gate()]
  const setUp = (app) => {
    app.get('/', (req) => `${req.httpVersion} ${req.protocol} ${req.getHeader('host')}`)
    app.post('/', async (req) => (await req.bytes()).length)
    app.all('/held', (req) => {
      held.push(req.signal)
      return release.then(() => 'released')
    })
    app.get('/large', (_req, res) => {
      res.onFinish((aborted) => held.push({ aborted })).send(Buffer.alloc(300_000))
    })
    app.get('/dated', (_req, res) => {
      const fields = { Connection: 'close, X-Hop', 'X-Hop': '1', 'Keep-Alive': 'timeout=5', Upgrade: 'h2c' }
      for (const [name, value] of Object.entries({ ...fields, 'X-Kept': '  padded ' })) res.header(name, value)
      res.send('served')
    })
  }
  const served = await serveApp(t, setUp, { http2: 'cleartext', ...options })
  const open = async () => (await served.connect()).send(OPENING)
  return { ...served, held, release, open, session: (options) => openSession(t, served.url, options) }
}

test('HTTP/2 is offered by ALPN unless it is turned off', async (t) => {
  const chosen = async (http2) => {
    const { port } = await serve(t, { tls: localhost, http2 })
    return (await connectSecurely(t, port, { ALPNProtocols: ['http/1.1', 'h2'] })).socket.alpnProtocol
  }
  assert.deepEqual([await chosen(undefined), await chosen(false)], ['h2', 'http/1.1'])
  const { session, port } = await serve(t, { tls: localhost })
  assert.equal((await askOn(session())).text, `2.0 https 127.0.0.1:${port}`)
})

test('cleartext HTTP/2 shares its port with HTTP/1, however the first bytes are split', async (t) => {
  const { session, ask, connect, port } = await serve(t)
  assert.equal((await askOn(session(), { ':scheme': 'https' })).text, `2.0 http 127.0.0.1:${port}`)
  assert.equal((await ask('GET /')).text, `1.1 http 127.0.0.1:${port}`)
  const [old, modern] = [(await connect()).send('P'), (await connect()).send(OPENING.slice(0, 5))]
  await sleep(20)
  await old.send(`${head('POST /', { 'Content-Length': 3 }).slice(1)}abc`).received(/\r\n\r\n3$/)
  await modern.send(OPENING.slice(5) + headFrame(1)).received('2.0 http localhost')

  const plain = await serve(t, { http2: undefined })
  assert.deepEqual(framesOf({ text: await (await plain.open()).ended() }), [])
})

test('what only HTTP/1 allows is dropped from a reply, and the connection stays', async (t) => {
  const session = (await serve(t)).session()
  const { headers, text } = await askOn(session, { ':path': '/dated' })
  assert.deepEqual(Object.keys(headers).sort(), [':status', 'content-length', 'content-type', 'date', 'x-kept'])
  assert.deepEqual([headers['x-kept'], text, (await askOn(session)).status], ['padded', 'served', 200])
})

test('a client that waits for 100 Continue is invited', async (t) => {
  const stream = (await serve(t)).session().request({ ...POST, expect: '100-continue' })
  await once(stream, 'continue')
  assert.equal(String(await stream.end('abc').toArray()), '3')
})

test('a malformed request costs its stream and reaches no handler', async (t) => {
  const { open, held } = await serve(t)
  const wire = await open()
  const faults = [
    { host: 'elsewhere' },
    { ':authority': undefined },
    { ':authority': 'user@localhost' },
    { ':path': '*' },
    { 'x-padded': ' value' },
    { 'content-length': '5' },
    { 'transfer-encoding': 'chunked' },
  ]
  for (const [index, fields] of faults.entries()) {
    wire.send(headFrame(2 * index + 1, { ':path': '/held', ...fields }))
    const { code } = await frameFrom(wire, Type.RESET, 2 * index + 1)
    assert.equal(code, constants.NGHTTP2_PROTOCOL_ERROR, JSON.stringify(fields))
  }
  await wire.send(headFrame(99, { ':authority': undefined, host: 'named' })).received('2.0 http named')
  assert.equal(held.length, 0)
})

test('a body that is shorter than declared is not taken for a whole one', async (t) => {
  const wire = await (await serve(t)).open()
  wire.send(headFrame(1, { ...POST, 'content-length': '5' }, false) + frame(Type.DATA, END_STREAM, 1, 'abc'))
  assert.equal((await frameFrom(wire, Type.RESET, 1)).code, constants.NGHTTP2_PROTOCOL_ERROR)
})

test('a head that is too large or has too many fields gets 431', async (t) => {
  const session = (await serve(t, { maxHeaderSize: 2000, maxHeadersCount: 5 })).session()
  const many = Object.fromEntries([...'abcdef'].map((name) => [name, '1']))
  assert.equal((await askOn(session, { large: 'x'.repeat(2000) })).status, 431)
  assert.equal((await askOn(session, many)).status, 431)
  assert.equal((await askOn(session, { large: 'x'.repeat(1500) })).status, 200)
})

test('a stream past the limit of 128 is refused', async (t) => {
  const { open, held } = await serve(t)
  const wire = await open()
  wire.send(Array.from({ length: 129 }, (_, index) => headFrame(2 * index + 1, { ':path': '/held' })).join(''))
  assert.equal((await frameFrom(wire, Type.RESET, 257)).code, constants.NGHTTP2_REFUSED_STREAM)
  await until(() => held.length === 128)
})

test('a client may cancel a page of requests, but not go on without end', async (t) => {
  const { open, held, ask } = await serve(t)
  const wire = await open()
  const isDismissed = () => framesOf(wire).some(({ type }) => type === Type.GOAWAY)
  // On a slow machine the count may start anew on the way.
  for (let sent = 0; sent < 3000 && !isDismissed(); sent += 100) {
    const streams = Array.from({ length: 100 }, (_, index) => 2 * (sent + index) + 1)
    wire.send(streams.map((stream) => headFrame(stream, { ':path': '/held' })).join(''))
    await until(() => held.length === sent + 100 || isDismissed())
    wire.send(streams.map(cancelFrame).join(''))
    await until(() => held.every((signal) => signal.aborted))
  }
  assert.equal((await frameFrom(wire, Type.GOAWAY)).code, constants.NGHTTP2_ENHANCE_YOUR_CALM)
  assert.ok(held.length > 1000, `after ${held.length}`)
  assert.equal((await ask('GET /')).status, 200)
})

test('a request that is cancelled as it arrives reaches no handler', async (t) => {
  const { open, held } = await serve(t)
  await (await open()).send(headFrame(1, { ':path': '/held' }) + cancelFrame(1) + headFrame(3)).received('2.0 http')
  assert.equal(held.length, 0)
})

test('bodies that are not read hold their senders back, and no other stream', async (t) => {
  const { session: open, held } = await serve(t)
  const session = open()
  const unread = Array.from({ length: 8 }, () => session.request({ ...POST, ':path': '/held' }).on('error', () => {}))
  for (const stream of unread) stream.end(Buffer.alloc(1_000_000))
  await until(() => held.length === 8)
  assert.equal((await askOn(session, POST, Buffer.alloc(1_000_000))).text, '1000000')
  assert.ok(unread.every((stream) => !stream.writableFinished))
})

test('a client that opens no window loses its stream at the stall timeout', async (t) => {
  const { open, held } = await serve(t, { stallTimeout: 100 })
  const wire = (await open()).send(headFrame(1, { ':path': '/large' }))
  assert.equal((await frameFrom(wire, Type.RESET, 1)).code, constants.NGHTTP2_CANCEL)
  assert.deepEqual(await until(() => held[0]), { aborted: true })
})

test('a client that stops sending a body gets 408', async (t) => {
  const stream = (await serve(t, { stallTimeout: 100 })).session().request(POST)
  stream.on('error', () => {}).write('the start')
  assert.equal((await once(stream, 'response'))[0][':status'], 408)
})

test('an idle connection is sent GOAWAY, but not while a reply waits for its reader', async (t) => {
  const session = (await serve(t, { keepAliveTimeout: 50 })).session()
  const stream = session.request({ ':path': '/large' })
  await once(stream, 'response')
  await sleep(200)
  assert.deepEqual(session.goaways, [])
  assert.equal(Buffer.concat(await stream.toArray()).length, 300_000)
  await until(() => session.destroyed)
  assert.equal(session.goaways[0], constants.NGHTTP2_NO_ERROR)
})

test('a client that sends no request, or only part of a preface, is closed', async (t) => {
  const { open, connect } = await serve(t, { headersTimeout: 50 })
  const starts = ['', 'PRI', OPENING.slice(0, 20)].map(async (start) => (await connect()).send(start))
  await Promise.all([open(), ...starts].map(async (wire) => (await wire).ended()))
})

test('closing sends GOAWAY at once, and finishes the streams that are open', async (t) => {
  const { app, session: open, held, release } = await serve(t, { tls: localhost })
  const [busy, idle] = [open(), open()]
  const reply = askOn(busy, { ':path': '/held' })
  await Promise.all([askOn(idle), until(() => held.length === 1)])
  const closing = app.close({ timeout: Infinity })
  await until(() => busy.goaways.length > 0 && idle.destroyed)
  release.open()
  assert.deepEqual([(await reply).text, busy.goaways[0], idle.goaways[0]], ['released', 0, 0])
  await closing
})

test('a connection that is lost or cut off aborts every stream', async (t) => {
  const { app, open, held } = await serve(t)
  const requests = headFrame(1, { ':path': '/held' }) + headFrame(3, { ':path': '/held' })
  const aborted = () => held.filter((signal) => signal.aborted).length
  const [lost] = [(await open()).send(requests), (await open()).send(requests)]
  await until(() => held.length === 4)
  lost.socket.destroy()
  await until(() => aborted() === 2)
  await app.close({ timeout: 0 })
  await until(() => aborted() === 4)
})

'use strict'

const assert = require('node:assert/strict')
const { Readable } = require('node:stream')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')

async function replyOf(t, handler, line = 'GET /') {
  const { ask, logged } = await serveApp(t, (app) => app.get('/', handler))
  return { ...(await ask(line)), logged }
}

test('what the last handler returns is the reply', async (t) => {
  const [text, json, bytes] = ['text/plain; charset=utf-8', 'application/json', 'application/octet-stream']
  for (const [make, type, body] of [
    [() => '<b>é😀', text, '<b>é😀'],
    [() => '', text, ''],
    [() => ({ a: 1 }), json, '{"a":1}'],
    [() => null, json, 'null'],
    [() => 0, json, '0'],
    [async () => false, json, 'false'],
    [() => Buffer.from('abcd').subarray(1, 3), bytes, 'bc'],
    [() => new Uint16Array([0x6261]).buffer, bytes, 'ab'],
    [() => Readable.from(['a', 'b']), text, 'ab'],
    [() => new Blob(['ab']).stream(), bytes, 'ab'],
    [(_req, res) => setTimeout(() => res.send('later'), 1), text, 'later'],
  ]) {
    const reply = await replyOf(t, make)
    assert.deepEqual([reply.status, reply.headers['content-type'], reply.text], [200, type, body], String(make))
  }
})

test('status and headers go in any order, until the first byte', async (t) => {
  const reply = await replyOf(t, (_req, res) => {
    res.header('A', 'old').header('a', 'new').status(201).header('list', [1, 2]).write('x')
    assert.throws(() => res.status(500), { code: 'UNODE_HEADERS_SENT' })
    res.end(`${res.statusCode} ${res.done}`)
  })
  assert.deepEqual([reply.status, reply.headers.a, reply.headers.list, reply.text], [201, 'new', '1, 2', 'x201 false'])
})

test('the names of uWebSockets.js work', async (t) => {
  const reply = await replyOf(t, (_req, res) => {
    res.cork(() => res.writeHeader('a', '1').writeHeader('a', '2').writeStatus('418 Short').end('stout'))
  })
  assert.deepEqual([reply.status, reply.reason, reply.headers.a, reply.text], [418, 'Short', '1, 2', 'stout'])
})

test('what cannot go on the wire is an error, and nothing of it is sent', async (t) => {
  for (const [code, write] of [
    ['UNODE_INVALID_HEADER', (res) => res.header('a', '1\r\ninjected: 1')],
    ['UNODE_INVALID_HEADER', (res) => res.header('injected:1\na', '1')],
    ['UNODE_INVALID_HEADER', (res) => res.header('a', '\u010ainjected: 1')],
    ['UNODE_INVALID_HEADER', (res) => res.redirect('/\r\ninjected: 1')],
    ['UNODE_INVALID_HEADER', (res) => res.writeStatus('200 OK\r\ninjected: 1')],
    ['UNODE_INVALID_STATUS', (res) => res.status(99)],
    ['UNODE_INVALID_ARGUMENT', (res) => res.write({})],
  ]) {
    const { status, headers, logged } = await replyOf(t, (_req, res) => write(res).end())
    assert.deepEqual([status, headers.injected, logged[0].code], [500, undefined, code], String(write))
  }
})

test('the length on the wire is always that of the body', async (t) => {
  const wrong = await replyOf(t, (_req, res) => res.header('content-length', 99).send('abc'))
  assert.deepEqual([wrong.headers['content-length'], wrong.text], ['3', 'abc'])
  const empty = await replyOf(t, (_req, res) => res.status(204).send('abc'))
  assert.deepEqual([empty.headers['content-length'], empty.text], [undefined, ''])
  await assert.rejects(replyOf(t, (_req, res) => res.header('content-length', 99).stream(Readable.from(['abc']))))
})

test('redirect escapes what a URL cannot hold', async (t) => {
  const reply = await replyOf(t, (_req, res) => res.redirect('/é b?%20', 301))
  assert.deepEqual([reply.status, reply.headers.location], [301, '/%C3%A9%20b?%20'])
})

test('bytes are copied when they are sent', async (t) => {
  const reply = await replyOf(t, (_req, res) => {
    const bytes = Buffer.alloc(200_000, 'a')
    res.send(bytes)
    bytes.fill('b')
  })
  assert.equal(reply.text, 'a'.repeat(200_000))
})

test('write gives false for a client that does not read, and drained waits for it', async (t) => {
  const [PIECES, piece] = [640, Buffer.alloc(65_536, 'x')]
  let written = 0
  const { connect } = await serveApp(t, (app) =>
    app.get('/', async (_req, res) => {
      for (; written < PIECES; written++) if (!res.write(piece)) await res.drained()
      res.end('the end')
    }),
  )
  const wire = await connect()
  wire.send(head('GET /')).socket.pause()
  await until(() => written > 0)
  await sleep(200)
  assert.ok(written < PIECES)
  wire.socket.resume()
  await until(() => written === PIECES)
  await wire.received('the end')
})

test('a writer that ignores backpressure is aborted', async (t) => {
  const piece = Buffer.alloc(1024 * 1024)
  const { connect, logged } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      while (!res.done) res.write(piece)
    }),
  )
  ;(await connect()).send(head('GET /')).socket.pause()
  assert.equal((await until(() => logged[0])).code, 'UNODE_WRITE_OVERFLOW')
})

test('a client that leaves aborts the signal, tells listeners once, and makes writing harmless', async (t) => {
  const [arrived, events] = [gate(), []]
  const { connect, logged } = await serveApp(t, (app) =>
    app.get('/', (req, res) => {
      res.onAborted(() => events.push('aborted')).onFinish((aborted) => events.push(`finish ${aborted}`))
      arrived.open({ signal: req.signal, res })
    }),
  )
  const wire = (await connect()).send(head('GET /'))
  const { signal, res } = await arrived
  wire.socket.destroy()
  await until(() => signal.aborted)
  assert.equal(res.status(500).header('a', 'b').write('x'), false)
  await res.json({}).drained()
  assert.deepEqual([res.done, events, logged], [true, ['aborted', 'finish true'], []])
})

test('a reply that succeeds finishes, and never aborts', async (t) => {
  const finished = gate()
  let signal
  await replyOf(t, (req, res) => {
    signal = req.signal
    return res.onFinish(finished.open).onAborted(assert.fail).send('ok')
  })
  assert.equal(await finished, false)
  await sleep(20)
  assert.equal(signal.aborted, false)
})

test('a source that fails is 500 before its first byte, and a broken reply after it', async (t) => {
  async function* failAfter(pieces) {
    yield* pieces
    throw new Error('disk')
  }
  const early = await replyOf(t, () => failAfter([]))
  assert.deepEqual([early.status, early.logged[0].message], [500, 'disk'])
  const late = replyOf(t, () => failAfter(['a']))
  await assert.rejects(late, { code: 'ECONNRESET' })
})

test('a source is released when the client leaves, and for HEAD', async (t) => {
  const sources = []
  const { ask, connect } = await serveApp(t, (app) =>
    app.get('/', () => {
      sources.unshift(new Readable({ read() {} }))
      sources[0].push('first')
      return sources[0]
    }),
  )
  const wire = (await connect()).send(head('GET /'))
  await wire.received('first')
  wire.socket.destroy()
  await ask('HEAD /')
  await until(() => sources[0].destroyed && sources[1].destroyed)
})

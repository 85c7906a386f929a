'use strict'

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { setFlagsFromString } = require('node:v8')
const { runInNewContext } = require('node:vm')
const { gate, head, sleep, until } = require('../support/client')
const { serveFetch } = require('../support/fetch')

const MiB = 1024 * 1024
const Real = Response
setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

/** Resolves to `count()` once that has stopped growing. */
async function settled(count) {
  for (let last = -1; ; await sleep(150)) {
    if (count() === last && last > 0) return last
    last = count()
  }
}

/** A stream that the test feeds. */
function handFed() {
  const source = { cancelled: gate() }
  source.stream = new ReadableStream({
    start: (controller) => void Object.assign(source, { controller }),
    cancel: (reason) => source.cancelled.open({ reason }),
  })
  return source
}

for (const globals of [true, false]) {
  const respond = (...args) => new (globals ? Response : Real)(...args)
  const streaming = (t, stream, init) => serveFetch(t, () => respond(stream, init), { globals })
  const each = (name, body) => test(`${name}, with globals ${globals}`, body)

  each('the head of a stream goes out at once, and then each piece', async (t) => {
    const source = handFed()
    const wire = (await (await streaming(t, source.stream)).connect()).send(head('GET /'))
    assert.match(await wire.received('\r\n\r\n'), /transfer-encoding: chunked/)
    source.controller.enqueue(Buffer.from('one'))
    await wire.received('one')
    source.controller.enqueue('two')
    source.controller.close()
    await wire.received('two\r\n0\r\n\r\n')
  })

  each('a stream that fails does not look complete, and is logged', async (t) => {
    const source = handFed()
    const { connect, logged } = await streaming(t, source.stream)
    const wire = (await connect()).send(head('GET /'))
    source.controller.enqueue(Buffer.from('part'))
    await wire.received('part')
    source.controller.error(new Error('boom'))
    assert.doesNotMatch(await wire.ended(), /0\r\n\r\n$/)
    assert.deepEqual([logged.length, logged[0].code, logged[0].cause.message], [1, 'UNODE_STREAM_FAILED', 'boom'])
  })

  each('nor does one that fails at once, gives no bytes, or falls short of its length', async (t) => {
    const failing = new ReadableStream({ pull: (controller) => controller.error(new Error('boom')) })
    await assert.rejects((await streaming(t, failing)).ask('GET /'))
    const wrong = handFed()
    wrong.controller.enqueue({})
    await assert.rejects((await streaming(t, wrong.stream)).ask('GET /'))
    await wrong.cancelled
    const short = await streaming(t, new Blob(['ab']).stream(), { headers: { 'content-length': '4' } })
    await assert.rejects(short.ask('GET /'))
  })

  each('a stream that has given its whole length may close later, but is cancelled if it gives more', async (t) => {
    const [late, long] = [handFed(), handFed()]
    for (const { stream, controller } of [late, long]) {
      controller.enqueue('abc')
      const { ask, server } = await streaming(t, stream, { headers: { 'content-length': '3' } })
      assert.equal((await ask('GET /')).text, 'abc')
      await server.close()
    }
    assert.doesNotThrow(() => late.controller.close())
    for (const piece of 'def') long.controller.enqueue(piece)
    await long.cancelled
  })

  each('the signal of a Request that nobody holds, or of a copy, still aborts', async (t) => {
    const signals = []
    const fetch = (request) => {
      const copies = [request, request.clone(), request.clone().clone()]
      if (globals) copies.push(new Request(request), new Request(request.url, request))
      signals.push(...copies.map(({ signal }) => signal))
      return respond(handFed().stream)
    }
    const wire = (await (await serveFetch(t, fetch, { globals })).connect()).send(head('GET /'))
    await wire.received('200 OK')
    collectGarbage()
    wire.socket.destroy()
    await until(() => signals.every((signal) => signal.aborted), 'every signal to abort')
  })

  each('a client that does not read holds a stream back, and leaving cancels it', async (t) => {
    let made = 0
    const cancelled = gate()
    const pull = (controller) => (++made > 4096 ? controller.close() : controller.enqueue(new Uint8Array(65536)))
    const { connect, logged } = await streaming(t, new ReadableStream({ pull, cancel: cancelled.open }))
    const wire = (await connect()).send(head('GET /'))
    await wire.received('200 OK')
    wire.socket.pause()
    const stalledAt = await settled(() => made)
    assert.ok(stalledAt < 2048, `${stalledAt} pieces`)
    wire.socket.resume()
    await until(() => made > stalledAt)
    wire.socket.destroy()
    assert.equal((await cancelled).code, 'UNODE_ABORTED')
    assert.deepEqual(logged, [])
  })

  each('HEAD cancels a stream unread', async (t) => {
    const source = handFed()
    const reply = await (await streaming(t, source.stream)).ask('HEAD /')
    assert.deepEqual([reply.status, reply.headers['content-length']], [200, undefined])
    await source.cancelled
  })

  each('when the client leaves a waiting handler, its signal aborts and its late stream is cancelled', async (t) => {
    const [arrived, source] = [gate(), handFed()]
    const handler = async ({ signal }) => {
      arrived.open(signal)
      await new Promise((resolve) => signal.addEventListener('abort', resolve))
      return respond(source.stream)
    }
    const wire = (await (await serveFetch(t, handler, { globals })).connect()).send(head('GET /'))
    const signal = await arrived
    wire.socket.destroy()
    await source.cancelled
    assert.equal(signal.reason.name, 'AbortError')
  })

  each('a signal never aborts after success', async (t) => {
    const signals = []
    const handler = (request) => {
      signals.push(request.signal)
      return respond(request.url.endsWith('stream') ? new Blob(['x']).stream() : 'x')
    }
    const { ask, server } = await serveFetch(t, handler, { globals })
    for (const path of ['/whole', '/stream']) assert.equal((await ask(`GET ${path}`)).text, 'x')
    await server.close()
    assert.deepEqual(
      signals.map((signal) => signal.aborted),
      [false, false],
    )
  })

  each('an upload that is cut short fails its reader, and is not logged', async (t) => {
    const arrived = gate()
    const handler = (request) => {
      const reading = request.text()
      arrived.open({ request, reading })
      return reading
    }
    const { connect, logged } = await serveFetch(t, handler, { globals })
    const wire = (await connect()).send(`${head('POST /', { 'Content-Length': 10 })}half`)
    const { request, reading } = await arrived
    wire.socket.destroy()
    await assert.rejects(reading, { code: 'UNODE_ABORTED' })
    await sleep(0)
    assert.deepEqual([request.signal.aborted, logged], [true, []])
  })

  each('a body is echoed while it arrives', async (t) => {
    const { ask, connect } = await serveFetch(t, (request) => respond(request.body), { globals })
    const wire = (await connect()).send(`${head('POST /', { 'Transfer-Encoding': 'chunked' })}4\r\nping\r\n`)
    await wire.received('ping')
    const body = randomBytes(3 * MiB)
    assert.ok((await ask('POST /', { body })).bytes.equals(body))
  })
}

test('a reader that pauses holds an upload back', async (t) => {
  const resumed = gate()
  const { connect } = await serveFetch(t, async (request) => {
    let length = 0
    for await (const piece of request.body) length += await resumed.then(() => piece.length)
    return new Response(`[${length}]`)
  })
  const wire = (await connect()).send(head('POST /', { 'Content-Length': 64 * MiB }))
  let sent = 0
  const block = Buffer.alloc(MiB)
  const sendMore = () => sent++ < 64 && wire.socket.write(block, sendMore)
  sendMore()
  assert.ok((await settled(() => sent)) < 48)
  resumed.open()
  await wire.received(`[${64 * MiB}]`)
})

test('a client that expects 100 is invited only if its body is read', async (t) => {
  const { connect } = await serveFetch(t, (request) =>
    request.url.endsWith('/echo') ? new Response(request.body) : new Response('no', { status: 401 }),
  )
  const expecting = { Expect: '100-continue', 'Content-Length': 4 }
  assert.match(await (await connect()).send(head('POST /', expecting)).received('no'), /^HTTP\/1.1 401/)
  const wire = (await connect()).send(head('POST /echo', expecting))
  assert.match(await wire.received('\r\n\r\n'), /^HTTP\/1.1 100/)
  await wire.send('ping').received('ping')
})

test('an upload that is cancelled, ignored or abandoned leaves the connection usable', async (t) => {
  const { connect } = await serveFetch(t, async (request) => {
    const path = new URL(request.url).pathname
    if (path === '/cancelled') await request.body.cancel()
    if (path === '/abandoned') await request.body.getReader().read()
    return new Response(`[${path}]`)
  })
  const wire = await connect()
  const chunks = `${(2 * MiB).toString(16)}\r\n${'x'.repeat(2 * MiB)}\r\n0\r\n\r\n`
  for (const path of ['/cancelled', '/ignored', '/abandoned']) {
    await wire.send(head(`POST ${path}`, { 'Transfer-Encoding': 'chunked' }) + chunks).received(`[${path}]`)
  }
  await wire.send(head('GET /next')).received('[/next]')
})

test('a long upload goes on to a reader after an early reply', async (t) => {
  const stored = gate()
  const { connect } = await serveFetch(t, (request) => {
    stored.open(new Response(request.body).arrayBuffer())
    return new Response('accepted')
  })
  const wire = (await connect()).send(head('POST /', { 'Content-Length': 3 * MiB }))
  await wire.received('accepted')
  wire.send('x'.repeat(3 * MiB))
  assert.equal((await stored).byteLength, 3 * MiB)
})

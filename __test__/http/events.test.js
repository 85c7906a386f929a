'use strict'
// The events of requests and responses: their order, their state, and their async context.

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const channels = require('node:diagnostics_channel')
const { once } = require('node:events')
const { IncomingMessage } = require('node:http')
const { Readable } = require('node:stream')
const { finished, pipeline } = require('node:stream/promises')
const { test } = require('node:test')
const { head, sleep, until } = require('../support/client')
const { handling, likeNode, sending, serveHttp } = require('../support/node-http')

const hasSignal = 'signal' in IncomingMessage.prototype
const MiB = 2 ** 20
const stateOf = ({ headersSent, writableEnded, writableFinished, destroyed, closed, socket }) => ({
  ...{ headersSent, writableEnded, writableFinished, destroyed, closed },
  hasSocket: socket !== null,
})

const ENDINGS = {
  'a small reply': (res) => res.end('small'),
  'a large reply': (res) => res.end(Buffer.alloc(MiB)),
  'a stream': (res) => res.write('a', () => res.end('b')),
  'a stream with no last piece': (res) => res.write('a', () => res.end()),
  'a stream that is ended long after its declared length': (res) => {
    res.setHeader('Content-Length', 1).write('a')
    setTimeout(() => res.end(), 30)
  },
}

for (const [name, end] of Object.entries(ENDINGS)) {
  test(`${name} finishes and then closes`, async (t) => {
    const setUp = handling((_, res, log) => {
      for (const event of ['prefinish', 'finish', 'close']) res.on(event, () => log(event))
      res.on('finish', () => log(stateOf(res))).on('close', () => log(stateOf(res)))
      end(res)
    })
    await likeNode(t, setUp, async (served) => {
      const wire = await served.connect()
      wire.send(head('GET /'))
      await served.logged('close')
    })
  })
}

test('listeners that are added after end, and its callback, are called', async (t) => {
  const setUp = handling(async (req, res, log) => {
    res.end('a', req.url === '/callback' ? () => log('callback') : undefined)
    await once(res, 'finish')
    await finished(res)
    log(req.url)
  })
  await likeNode(t, setUp, async (served) => {
    for (const path of ['/plain', '/callback']) await Promise.all([served.ask(`GET ${path}`), served.logged(path)])
  })
})

test('a response that nobody listens to still ends up closed', async (t) => {
  const setUp = handling((_, res, log) => {
    res.end('a')
    setTimeout(() => finished(res).then(() => log(stateOf(res)) ?? log('done')), 10)
  })
  await likeNode(t, setUp, (served) => served.ask('GET /').then(() => served.logged('done')))
})

for (const [name, request] of [
  ['waits', head('GET /')],
  ['uploads', `${head('POST /', { 'Content-Length': 9 })}part`],
]) {
  test(`a client that leaves while it ${name} aborts the request and closes the response`, async (t) => {
    const setUp = handling((req, res, log) => {
      req.on('aborted', () => log('aborted')).on('error', ({ code }) => log(code))
      req.on('close', () => log(req.aborted, req.destroyed, req.socket.destroyed) ?? log('request closed'))
      res.on('finish', () => log('finish')).on('close', () => log('closed', res.destroyed, res.writableEnded))
      log('waiting')
    })
    const { log } = await likeNode(t, setUp, async (served) => {
      const wire = (await served.connect()).send(request)
      await served.logged('waiting')
      wire.socket.destroy()
      await served.logged('request closed')
    })
    assert.ok(log.includes('ECONNRESET'))
  })
}

for (const target of ['request', 'response', 'socket']) {
  test(`destroying the ${target} cuts the reply off`, async (t) => {
    const setUp = handling((req, res, log) => {
      res.on('close', () => log('closed')).on('finish', () => log('finish'))
      res.write('part', () => ({ request: req, response: res, socket: req.socket })[target].destroy())
    })
    const { outcome } = await likeNode(t, setUp, async (served) => {
      const text = await sending(head('GET /'))(served)
      await served.logged('closed')
      return text
    })
    assert.match(outcome, /4\r\npart\r\n$/)
  })
}

test("a request's signal aborts only if its client leaves before the reply", { skip: !hasSignal }, async (t) => {
  const setUp = handling((req, res, log) => {
    req.signal.addEventListener('abort', () => log(`aborted ${req.url}`))
    if (req.url === '/quick') res.end('hello')
    else log('waiting')
  })
  await likeNode(t, setUp, async (served) => {
    const wire = await served.connect()
    await wire.send(head('GET /quick')).received('hello')
    wire.send(head('GET /slow'))
    await served.logged('waiting')
    wire.socket.destroy()
    await served.logged('aborted /slow')
  })
})

test('a slow client holds a pipeline back, and leaving ends it', async (t) => {
  let made = 0
  function* endless() {
    for (; made < 4096; made++) yield Buffer.alloc(64 * 1024)
  }
  const setUp = handling((_, res, log) => pipeline(Readable.from(endless()), res).catch(({ code }) => log(code)))
  const served = await serveHttp(t, setUp)
  const wire = await served.connect()
  wire.send(head('GET /')).socket.pause()
  await until(async () => made > 0 && made === (await sleep(100, made)) && made === (await sleep(100, made)))
  const stalledAt = made
  assert.ok(stalledAt < 1024)
  wire.socket.removeAllListeners('data').resume()
  await until(() => made > stalledAt)
  wire.socket.destroy()
  await served.logged('ERR_STREAM_PREMATURE_CLOSE')
})

test('every write is called back, and each refusal is followed by drain', async (t) => {
  const setUp = handling(async (_, res, log) => {
    let [called, waits] = [0, 0]
    for (let index = 0; index < 200; index++) {
      if (res.write(Buffer.alloc(index * 500, index), () => called++)) continue
      waits++
      assert.equal(res.writableNeedDrain, true)
      await once(res, 'drain')
    }
    res.end(() => log(called, waits > 0) ?? log('done'))
  })
  const { log } = await likeNode(t, setUp, async (served) => {
    const { bytes } = await served.ask('GET /')
    await served.logged('done')
    return bytes
  })
  assert.deepEqual(log[0], [200, true])
})

test('a large reply that its client abandons closes without finishing', async (t) => {
  const setUp = handling((_, res, log) => {
    res.on('finish', () => log('finish')).on('close', () => log('close'))
    res.end(Buffer.alloc(64 * MiB))
    log('ended')
  })
  const served = await serveHttp(t, setUp)
  const wire = await served.connect()
  wire.send(head('GET /')).socket.pause()
  await served.logged('ended')
  wire.socket.resetAndDestroy()
  await served.logged('close')
  assert.deepEqual(served.log, ['ended', 'close'])
})

test('finish and close run in the context in which their own reply was ended', async (t) => {
  const storage = new AsyncLocalStorage()
  const endings = Object.values(ENDINGS)
  const setUp = handling((req, res, log) => {
    for (const event of ['finish', 'close']) res.on(event, () => log(storage.getStore() === req.url))
    storage.run(req.url, endings[req.url.slice(1) % endings.length], res)
  })
  const served = await serveHttp(t, setUp)
  const wires = await Promise.all(Array.from({ length: 20 }, served.connect))
  for (const [index, wire] of wires.entries()) wire.send(head(`GET /${index}`))
  await until(() => served.log.length === 40)
  assert.ok(served.log.every(Boolean))
})

test("Node's diagnostics channels hear of each request", async (t) => {
  const heard = []
  for (const name of ['http.server.request.start', 'http.server.response.finish']) {
    const listener = ({ request, response, socket, server }) =>
      heard.push([name, request.url, response.req === request, socket === request.socket, server.listening])
    channels.subscribe(name, listener)
    t.after(() => channels.unsubscribe(name, listener))
  }
  const { log } = await likeNode(
    t,
    handling((_, res) => res.end()),
    (served) => served.ask('GET /traced').then(() => until(() => heard.length === 4)),
  )
  assert.deepEqual(log, [])
  for (const entry of heard) assert.deepEqual(entry.slice(1), ['/traced', true, true, true])
  assert.equal(heard.filter(([name]) => name.endsWith('finish')).length, 2)
})

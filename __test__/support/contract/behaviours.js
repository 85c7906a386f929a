'use strict'
// The behaviours of the contract. Each is given `serve(handle)`; index.js says what that gives.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { once } = require('node:events')
const fs = require('node:fs')
const net = require('node:net')
const path = require('node:path')
const { buffer, text } = require('node:stream/consumers')
const { gate, sleep, until } = require('../client')

/** Past every window and buffer on the way. */
const LARGE = randomBytes(1_200_000)

const echo = async ({ body }) => ({ body: await buffer(body) })
const hello = () => ({ body: 'hello' })

/** Starts a request without a body. */
function get(call, target = '/') {
  const request = call('GET', target)
  request.end()
  return request
}

/** Reads a reply's first piece, and gives a function that reads the rest. */
async function firstPiece(request) {
  const pieces = (await request.response).body[Symbol.asyncIterator]()
  const first = String((await pieces.next()).value)
  return { first, rest: () => text({ [Symbol.asyncIterator]: () => pieces }) }
}

async function* twoPieces(between, fails = false) {
  yield 'first'
  await between
  if (fails) throw new Error('the source failed')
  yield 'second'
}

const bodies = {
  async 'a request arrives with its method, URL and headers'(serve) {
    const { ask, origin } = await serve(({ method, url, headers }) => ({
      status: 201,
      headers: { 'x-reply': 'yes' },
      body: JSON.stringify([method, url, headers['x-note'], Object.keys(headers).some((name) => name[0] === ':')]),
    }))
    const { status, headers, bytes } = await ask('DELETE /a/b%20c?d=1&e', { headers: { 'x-note': ['one', 'two'] } })
    assert.deepEqual(JSON.parse(bytes), ['DELETE', `${origin}/a/b%20c?d=1&e`, 'one, two', false])
    assert.deepEqual([status, headers['x-reply'], headers['content-length']], [201, 'yes', String(bytes.length)])
    assert.ok(Math.abs(Date.parse(headers.date) - Date.now()) < 60_000)
  },

  async 'bodies of every size cross whole, both ways'(serve) {
    const { ask } = await serve(echo)
    for (const size of [0, 1, 16_384, 16_385, 70_000, LARGE.length]) {
      const body = LARGE.subarray(0, size)
      assert.ok((await ask('POST /', { body })).bytes.equals(body), `${size} bytes`)
    }
  },

  async 'a body of unknown length is marked as one, for body parsers'(serve) {
    const { call } = await serve(async ({ headers, body }) => ({
      body: `${headers['transfer-encoding']} ${await buffer(body)}`,
    }))
    const request = call('POST', '/')
    request.write('one ')
    request.end('two')
    assert.equal(await text((await request.response).body), 'chunked one two')
  },

  async 'HEAD, 204 and 304 have no body'(serve) {
    const { ask } = await serve(({ url }) => {
      const status = Number(url.slice(-3))
      return status === 200 ? { body: 'hello', headers: { 'content-length': '5' } } : { status }
    })
    const head = await ask('HEAD /200')
    assert.deepEqual([head.status, head.headers['content-length'], head.text], [200, '5', ''])
    for (const status of [204, 304]) {
      const reply = await ask(`GET /${status}`)
      assert.deepEqual([reply.status, reply.headers['content-length'], reply.text], [status, undefined, ''])
    }
  },

  async 'a refusal reaches a client that is still sending, and the next request is served'(serve) {
    const { ask } = await serve(({ method }) => (method === 'POST' ? { status: 401, body: 'no' } : hello()))
    const refusal = await ask('POST /', { body: LARGE })
    assert.deepEqual([refusal.status, refusal.text, (await ask('GET /')).text], [401, 'no', 'hello'])
  },

  async 'requests at the same time each get their own reply'(serve) {
    const { ask } = await serve(async (request) => {
      await sleep(Number(request.headers['x-wait']))
      return echo(request)
    })
    const sent = Array.from({ length: 40 }, (_, index) => `body ${index}`)
    const replies = sent.map((body, index) => ask('PUT /', { body, headers: { 'x-wait': String((index * 7) % 5) } }))
    assert.deepEqual(
      (await Promise.all(replies)).map((reply) => reply.text),
      sent,
    )
  },

  async 'cookies arrive as one header and leave as several'(serve) {
    const cookies = ['a=1; Path=/', 'b=2; Expires=Thu, 01 Jan 2099 00:00:00 GMT']
    const { ask } = await serve(({ headers }) => ({ cookies, body: headers.cookie }))
    const reply = await ask('GET /', { headers: { cookie: ['x=1', 'y=2', 'z=3'] } })
    assert.deepEqual([reply.text, reply.headers['set-cookie']], ['x=1; y=2; z=3', cookies])
  },

  async 'a file is served whole, in part, and not again when unchanged'(serve) {
    const { ask, folder } = await serve(() => ({ status: 404 }))
    fs.writeFileSync(path.join(folder, 'large.bin'), LARGE)
    const whole = await ask('GET /files/large.bin')
    assert.ok(whole.bytes.equals(LARGE))
    const part = await ask('GET /files/large.bin', { headers: { range: 'bytes=100000-100099' } })
    assert.deepEqual([part.status, part.bytes], [206, LARGE.subarray(100_000, 100_100)])
    const again = await ask('GET /files/large.bin', { headers: { 'if-none-match': whole.headers.etag } })
    const head = await ask('HEAD /files/large.bin')
    assert.deepEqual([again.status, head.headers['content-length'], head.text], [304, String(LARGE.length), ''])
    assert.equal((await ask('GET /files/missing.bin')).status, 404)
  },
}

const streams = {
  async 'a piece of a reply arrives before the next is made'(serve) {
    const between = gate()
    const headers = { connection: 'keep-alive', 'keep-alive': 'timeout=5' }
    const { call } = await serve(() => ({ headers, body: twoPieces(between) }))
    const { first, rest } = await firstPiece(get(call))
    between.open()
    assert.deepEqual([first, await rest()], ['first', 'second'])
  },

  async 'a piece of a request arrives before the next is sent'(serve) {
    const pieces = []
    const { call } = await serve(async ({ body }) => {
      for await (const piece of body) pieces.push(Buffer.from(piece).toString())
      return hello()
    })
    const request = call('POST', '/', { 'content-length': '6' })
    request.write('one')
    await until(() => pieces.length > 0)
    request.end('two')
    assert.deepEqual([await text((await request.response).body), pieces], ['hello', ['one', 'two']])
  },

  async 'a reply whose source fails is not taken for a whole one'(serve) {
    const between = gate()
    const { call, ask } = await serve(({ url }) => (url.endsWith('/') ? { body: twoPieces(between, true) } : hello()))
    const { rest } = await firstPiece(get(call))
    between.open()
    await assert.rejects(rest())
    assert.equal((await ask('GET /next')).text, 'hello')
  },
}

const aborts = {
  async 'handlerTimeout answers 503 and aborts the request, but spares a reply that has begun'(serve) {
    const [release, signals] = [gate(), {}]
    const handle = ({ url, signal }) => {
      const name = url.split('/').pop()
      signals[name] = signal
      return name === 'slow' ? release.then(hello) : { body: name === 'stream' ? twoPieces(release) : 'next' }
    }
    const { ask, call } = await serve(handle, { handlerTimeout: 1000 })
    const { first, rest } = await firstPiece(get(call, '/stream'))
    const began = performance.now()
    const { status, headers } = await ask('POST /slow', { body: LARGE })
    assert.deepEqual([status, headers['retry-after'], performance.now() - began >= 990], [503, '1', true])
    await until(() => signals.slow.aborted)
    assert.equal(signals.stream.aborted, false)
    release.open()
    assert.deepEqual([first + (await rest()), (await ask('GET /')).text], ['firstsecond', 'next'])
  },

  async 'a client that gives up waiting aborts its request and no other'(serve) {
    const [signals, release] = [new Map(), gate()]
    const { call } = await serve(({ url, signal }) => {
      signals.set(new URL(url).pathname, signal)
      return release.then(hello)
    })
    const [leaving, staying] = [get(call, '/leaving'), get(call, '/staying')]
    await until(() => signals.size === 2)
    leaving.cancel()
    await until(() => signals.get('/leaving').aborted)
    release.open()
    assert.equal(await text((await staying.response).body), 'hello')
    assert.equal(signals.get('/staying').aborted, false)
  },

  async 'a client that leaves a stream aborts it and ends its source'(serve) {
    const [aborted, ended] = [gate(), gate()]
    async function* ticks() {
      try {
        for (;;) yield await sleep(5, 'tick')
      } finally {
        ended.open()
      }
    }
    const { call } = await serve(({ signal }) => {
      signal.addEventListener('abort', aborted.open)
      return { body: ticks() }
    })
    const request = get(call)
    assert.match((await firstPiece(request)).first, /^tick/)
    request.cancel()
    await Promise.all([aborted, ended])
  },

  async 'a request body that is broken off fails its reader'(serve) {
    const [reading, outcome] = [gate(), gate()]
    const { call } = await serve(async ({ body }) => {
      try {
        for await (const _ of body) reading.open()
        outcome.open('whole')
      } catch {
        outcome.open('failed')
      }
      return hello()
    })
    const request = call('POST', '/')
    request.write('the start')
    await reading
    request.cancel()
    assert.equal(await outcome, 'failed')
  },
}

const draining = {
  async 'closing refuses new clients, and finishes what is under way'(serve) {
    const [arrived, release] = [gate(), gate()]
    const { call, close, port } = await serve(async ({ url }) => {
      if (url.endsWith('/stream')) return { body: twoPieces(release) }
      arrived.open()
      return { body: await release.then(() => LARGE) }
    })
    const waiting = get(call)
    const { rest } = await firstPiece(get(call, '/stream'))
    await arrived
    let isClosed = false
    const closing = close().then(() => (isClosed = true))
    await until(() => {
      const probe = net.connect(port, '127.0.0.1')
      return once(probe, 'connect').then(() => void probe.destroy(), Boolean)
    })
    assert.equal(isClosed, false)
    release.open()
    const [large, second] = await Promise.all([waiting.response.then(({ body }) => buffer(body)), rest()])
    assert.deepEqual([large.equals(LARGE), second], [true, 'second'])
    await closing
  },
}

/** Waits until a count has begun to rise and has stood still again, and gives it. */
async function plateau(count) {
  await until(count)
  return until(async () => {
    const before = count()
    await sleep(100)
    return count() === before && before
  })
}

const backpressure = {
  async 'a client that does not read holds the source back, and then gets all of it'(serve) {
    const piece = LARGE.subarray(0, 65_536)
    let [made, wanted] = [0, 1024]
    async function* source() {
      for (; made < wanted; made++) yield piece
    }
    const { call } = await serve(() => ({ body: source() }))
    const { body } = await get(call).response
    assert.ok((await plateau(() => made)) < wanted / 2, `${made} pieces were made`)
    wanted = made + 8
    let size = 0
    for await (const part of body) size += part.length
    assert.equal(size, wanted * piece.length)
  },
}

module.exports = { core: { ...bodies, ...streams, ...aborts, ...draining }, backpressure }

'use strict'
// `handlerTimeout` while JavaScript is blocked, and for one route. The contract has the rest.

const assert = require('node:assert/strict')
const { text } = require('node:stream/consumers')
const { describe, test } = require('node:test')
const { App, Router, middleware } = require('unode-rs')
const { serveApp } = require('../support/app')
const { pemFiles } = require('../support/certificates')
const { gate, head, sleep, until } = require('../support/client')
const [http1, , http2] = require('../support/contract/transports')
const { serveProgram } = require('../support/program')

const never = () => new Promise(() => {})
const block = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds)

describe('behind a blocked handler', { concurrency: 3 }, () => {
  const cases = [
    ...['app', 'fetch', 'http', 'express'].flatMap((entry) => [
      [entry, http1, true],
      [entry, http2, true],
    ]),
    ['app', http1, false],
  ]
  for (const [entry, transport, inlineIo] of cases) {
    test(`${entry} over ${transport.name}, inlineIo ${inlineIo}: 503 goes out, and a queued request never runs`, async (t) => {
      const given = { entry, files: transport.secure && pemFiles(t), engine: { handlerTimeout: 1000, inlineIo } }
      const program = await serveProgram(t, require.resolve('./programs/blocked'), { given })
      const call = transport.connect(t, program.port)
      async function ask(path) {
        const request = call('GET', path)
        request.end()
        const { status, body } = await request.response
        return `${status} ${await text(body)}`
      }
      const blocking = ask('/block')
      await program.told('ran')
      assert.deepEqual(await Promise.all([blocking, ask('/queued')]), Array(2).fill('503 Service Unavailable'))
      program.child.stdin.write('.')
      await program.told('aborted')
      assert.equal(await ask('/next'), '200 next')
      await program.told('ran', 2)
      const events = program.events.slice(1).map(({ event, name }) => `${event} ${name}`)
      assert.deepEqual([events, program.output], [['ran block', 'aborted block', 'ran next'], ''])
    })
  }
})

test('a request never runs if an earlier one of its own batch uses its time up', async (t) => {
  const ran = []
  const { app, connect } = await serveApp(t, (app) =>
    app
      .get('/block', () => block(600))
      .get('/short', { handlerTimeout: 500 }, () => ran.push('short'))
      .get('/long', () => ran.push('long')),
  )
  const wires = await Promise.all([connect(), connect(), connect()])
  await until(() => app.stats().connections === 3)
  // While this thread is held, the I/O thread queues them in their order.
  for (const [index, path] of ['/block', '/short', '/long'].entries()) {
    wires[index].send(head(`GET ${path}`))
    block(50)
  }
  await Promise.all([wires[0].received('200 OK'), wires[1].received('503 Service'), wires[2].received('200 OK')])
  assert.deepEqual(ran, ['long'])
})

test("a route's handlerTimeout stands in for the App's: shorter, longer or none", async (t) => {
  const release = gate()
  const group = new Router().get('/', { handlerTimeout: 20 }, never)
  const routes = (app) =>
    app
      .get('/usual', never)
      .get('/longer', { handlerTimeout: 60_000 }, () => release)
      .get('/none', { handlerTimeout: 0 }, () => release)
  const { app, ask } = await serveApp(t, routes, { handlerTimeout: 300 })
  const patient = ['/longer', '/none'].map((path) => ask(`GET ${path}`))
  await until(() => app.stats().inFlight === 2)
  assert.equal((await ask('GET /usual')).status, 503)
  release.open('in time')
  for (const reply of patient) assert.equal((await reply).text, 'in time')

  const other = new App().group('/short', group)
  t.after(() => other.close())
  for (const path of ['/short', '/short/']) assert.equal((await other.request(path)).status, 503)
})

test('a late reply of any kind is dropped without an error, and the connection serves on', async (t) => {
  const lateReplies = [
    () => 'late',
    () => new Response('late'),
    (_req, res) => res.status(201).setCookie('a', '1').json('late'),
    (_req, res) => res.stream(new Blob(['late']).stream()),
    (_req, res) => res.sendFile(__filename),
    (req) => req.signal.throwIfAborted(),
  ]
  const reasons = []
  const { app, connect, logged } = await serveApp(t, (app) =>
    app
      .get('/next', () => 'next')
      .get('/:n', { handlerTimeout: 200 }, async (req, res) => {
        await until(() => req.signal.aborted)
        reasons.push(req.signal.reason)
        return lateReplies[req.params.n](req, res)
      }),
  )
  const wire = await connect()
  wire.send(
    [...lateReplies.keys()].map((index) => head(`GET /${index}`)).join('') + head('GET /next', { connection: 'close' }),
  )
  const received = await wire.ended()
  await until(() => reasons.length === lateReplies.length && app.stats().handles === 0)
  await sleep(20)
  assert.deepEqual(received.match(/(?<=HTTP\/1.1 )\d+/g), [...lateReplies.map(() => '503'), '200'])
  assert.match(`${reasons[0].code} ${reasons[0].message}`, /^UNODE_ABORTED .*handlerTimeout/)
  assert.deepEqual([logged, app.stats().responses['5xx']], [[], lateReplies.length])
})

test('a request that outwaits its time in middleware does not reach the handler', async (t) => {
  const [release, ran] = [gate(), []]
  const slow = middleware(() => release)
  const { ask } = await serveApp(t, (app) =>
    app.get('/late', { handlerTimeout: 200 }, slow, () => ran.push('late')).get('/', slow, () => ran.push('in time')),
  )
  assert.equal((await ask('GET /late')).status, 503)
  release.open()
  await ask('GET /')
  assert.deepEqual(ran, ['in time'])
})

test("a WebSocket's handshake is timed, and the open socket is not", async (t) => {
  const routes = (app) => app.websocket('/slow', never, {}).websocket('/', { message: (ws, data) => ws.send(data) })
  const { connect } = await serveApp(t, routes, { handlerTimeout: 500 })
  const headers = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': `${'A'.repeat(22)}==`,
  }
  const open = (await connect()).send(head('GET /', headers))
  await open.received('101 Switching')
  await (await connect()).send(head('GET /slow', headers)).received('503 Service')
  open.socket.write(Buffer.from('\x81\x85\0\0\0\0still', 'latin1'))
  await open.received('still')
})

test('a wrong handlerTimeout throws', () => {
  for (const mistake of [
    () => new App({ handlerTimeout: -1 }),
    () => new App().get('/', { handlerTimeout: '5s' }, never),
    () => new App().websocket('/', { handlerTimeout: 5 }, {}),
  ]) {
    assert.throws(mistake, { code: 'UNODE_INVALID_OPTION', message: /handlerTimeout/ })
  }
})

'use strict'
// The engine writes the head of a small, whole HTTP/1.1 reply itself, and leaves any other to hyper.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { createServer } = require('unode-rs/http')
const { serveApp } = require('../support/app')
const { connect, head, until } = require('../support/client')
const { seeded } = require('../support/random')

/** What a reply says, but for its version, its date and the fate of its connection. */
function meaningOf(text) {
  const end = text.indexOf('\r\n\r\n')
  const [status, ...fields] = text.slice(0, end).split('\r\n')
  const own = fields.filter((line) => !/^(date|connection|keep-alive):/i.test(line))
  return { status: status.slice(9), fields: own.sort(), body: text.slice(end + 4) }
}

test('a generated reply says the same over HTTP/1.1 as it does through hyper over HTTP/1.0', async (t) => {
  const random = seeded(9)
  let reply
  const app = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      res.writeStatus(reply.status)
      for (const [name, value] of reply.fields) res.writeHeader(name, value)
      res.end(reply.body)
    }),
  )
  for (let round = 0; round < 150; round++) {
    const body = 'b'.repeat(random.pick([0, 1, 10, 16_000, 17_000]))
    const field = () =>
      random.pick([
        [`X${random.text('aB-_~', random.below(3))}`, random.text('a: \t\xe9', random.below(9))],
        ['Set-Cookie', `a=${random.below(9)}`],
        ['Content-Length', random.pick([body.length, 3, `0${body.length}`])],
      ])
    const status = random.pick(['200', '200', '201', '204', '205', '304', '404', '599'])
    reply = { status, fields: Array.from({ length: random.below(4) }, field), body }
    const texts = [head('GET /', { Connection: 'close' }), 'GET / HTTP/1.0\r\n\r\n']
    const [direct, mapped] = await Promise.all(texts.map(async (text) => (await app.connect()).send(text).ended()))
    assert.deepEqual(meaningOf(direct), meaningOf(mapped))
    assert.equal(direct.match(/^date: /gm).length, 1)
  }
})

test('a promise to keep the connection is withdrawn when it closes', async (t) => {
  const server = createServer((_req, res) => res.setHeader('Connection', 'keep-alive').end('ok')).listen(0, '127.0.0.1')
  t.after(() => server.close())
  await once(server, 'listening')
  const wire = (await connect(t, server.address().port)).send(head('GET /') + head('GET /', { Connection: 'close' }))
  assert.deepEqual((await wire.ended()).match(/^connection: .*/gim), ['Connection: keep-alive', 'Connection: close'])
})

test('a malformed request behind a reply is refused after it', async (t) => {
  const app = await serveApp(t, (app) => app.get('/', (_req, res) => res.status(201).end('made')))
  const text = await (await app.connect()).send(`${head('GET /')}GET / HTTP/1.1\r\nbad name: 1\r\n\r\n`).ended()
  assert.match(text, /^HTTP\/1.1 201 Created\r\n.*\r\n\r\nmadeHTTP\/1.1 400 /s)
})

test('each of many replies is written although its socket is destroyed next', async (t) => {
  const [body, waiting] = ['x'.repeat(20_000), []]
  const server = createServer((_req, res) => waiting.push(res)).listen(0, '127.0.0.1')
  t.after(() => server.close())
  await once(server, 'listening')
  const wires = await Promise.all(Array.from({ length: 400 }, () => connect(t, server.address().port)))
  for (const wire of wires) wire.send(head('GET /'))
  await until(() => waiting.length === wires.length)
  for (const res of waiting) {
    const { socket } = res
    res.end(body)
    socket.destroy()
  }
  const texts = await Promise.all(wires.map((wire) => wire.ended()))
  assert.equal(texts.filter((text) => !text.endsWith(body)).length, 0)
})

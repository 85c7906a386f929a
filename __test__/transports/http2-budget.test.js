'use strict'
// What the request bodies of one HTTP/2 connection may hold, and that none starves another.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { gate, until } = require('../support/client')
const { askOn, openSession } = require('../support/secure')
const { END_STREAM, OPENING, Type, frame, framesOf, headFrame } = require('./frames')

const [KiB, MiB] = [1024, 1024 * 1024]
const BODY = randomBytes(300 * KiB)

/** A request for /waits has its body read once its gate in `gates` is opened. */
async function serve(t) {
  const gates = []
  const check = async (req) => ((await req.bytes()).equals(BODY) ? 'whole' : 'damaged')
  const setUp = (app) => {
    app.post('/', check)
    app.post('/waits', (req) => gates[gates.push(gate()) - 1].then(() => check(req)))
    app.post('/echo', (req) => gates[gates.push(gate()) - 1].then(() => req.text()))
  }
  const served = await serveApp(t, setUp, { http2: 'cleartext', requestLifetime: 'response' })
  const session = openSession(t, served.url, { maxSessionMemory: 200 })
  const post = async (path) => (await askOn(session, { ':method': 'POST', ':path': path }, BODY)).text
  return { ...served, gates, session, post }
}

test('unread bodies hold a few MiB, stop no other body, and can then be read one at a time', async (t) => {
  const { gates, session, post } = await serve(t)
  const replies = Array.from({ length: 127 }, () => post('/waits'))
  await until(() => gates.length === 127 && session.remoteSettings.initialWindowSize === 16 * KiB)
  assert.equal(await post('/'), 'whole')
  const held = session.socket.bytesWritten - BODY.length
  assert.ok(held < 8 * MiB, `${held} bytes were taken`)

  for (const index of [126, 0, 60]) {
    gates[index].open()
    assert.equal(await replies[index], 'whole')
  }
  for (const each of gates) each.open()
  assert.deepEqual(new Set(await Promise.all(replies)), new Set(['whole']))
})

test('the windows are wide again once the bodies have been read, and narrow as often as needed', async (t) => {
  const { gates, session, post } = await serve(t)
  for (let round = 0; round < 3; round++) {
    const replies = Array.from({ length: 30 }, () => post('/waits'))
    await until(() => gates.length === 30 && session.remoteSettings.initialWindowSize === 16 * KiB)
    assert.equal(await post('/'), 'whole')
    for (const each of gates.splice(0)) each.open()
    assert.deepEqual(new Set(await Promise.all(replies)), new Set(['whole']))
    await until(() => session.remoteSettings.initialWindowSize === 256 * KiB)
  }
})

test('a body in frames of one byte is joined while it waits', async (t) => {
  const { connect, gates } = await serve(t)
  // More frames than h2 would keep apart.
  const text = BODY.toString('hex', 0, 25_000)
  const frames = [...text].map((letter) => frame(Type.DATA, 0, 1, letter)).join('')
  const wire = (await connect()).send(OPENING + headFrame(1, { ':method': 'POST', ':path': '/echo' }, false))
  wire.send(frames + frame(Type.DATA, END_STREAM, 1) + headFrame(3, { ':path': '/missing' }))
  const ofStream = (id) => framesOf(wire).filter(({ stream, type }) => stream === id && type === Type.DATA)
  await until(() => ofStream(3).length > 0)
  gates[0].open()
  const echoed = () => ofStream(1).reduce((all, each) => all + each.text, '')
  await until(() => echoed().length === text.length)
  assert.equal(echoed(), text)
})

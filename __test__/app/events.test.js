'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { gate, head, until } = require('../support/client')

async function openStream(t, options) {
  const opened = gate()
  const served = await serveApp(t, (app) => app.get('/', (_req, res) => opened.open(res.sse(options))))
  const wire = (await served.connect()).send(head('GET /', { 'Last-Event-ID': '41' }))
  await wire.received('text/event-stream')
  return { ...served, wire, events: await opened }
}

test('events are framed so that their text cannot pass for a field', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.get('/', (_req, res) => {
      const events = res.sse({ retry: 50 })
      events.send("a\n\nevent: b\r$&$'c", { event: 'note', id: 7 })
      events.send({ n: 1 })
      events.comment('x\ny')
      assert.throws(() => events.send('', { event: 'a\nb' }), { code: 'UNODE_INVALID_ARGUMENT' })
      events.close()
    }),
  )
  const first = "event: note\nid: 7\ndata: a\ndata: \ndata: event: b\ndata: $&$'c\n\n"
  assert.equal((await ask('GET /')).text, `retry: 50\n\n${first}data: {"n":1}\n\n: x\n: y\n\n`)
})

test('a quiet stream gets its head at once, then heartbeats', async (t) => {
  const { wire, events } = await openStream(t, { heartbeat: 10 })
  await wire.received(/(:\n\n.*){2}/s)
  assert.equal(events.lastEventId, '41')
})

test('send gives false for a client that does not read, and the stream closes when it leaves', async (t) => {
  const { wire, events } = await openStream(t)
  const closed = gate()
  events.onClose(closed.open)
  wire.socket.pause()
  await until(() => !events.send('x'.repeat(200_000)))
  wire.socket.destroy()
  await Promise.all([closed, events.drained()])
  assert.deepEqual([events.closed, events.signal.aborted, events.send('late')], [true, true, false])
})

test('closing the App ends its streams properly, without waiting for the timeout', async (t) => {
  const { app, wire } = await openStream(t)
  await app.close({ timeout: Infinity })
  assert.match(await wire.ended(), /0\r\n\r\n$/)
})

test('a handler may return its stream', async (t) => {
  const { connect, logged } = await serveApp(t, (app) => app.get('/', (_req, res) => res.sse({ heartbeat: 5 })))
  await (await connect()).send(head('GET /')).received(':\n\n')
  assert.deepEqual(logged, [])
})

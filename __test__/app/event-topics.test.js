'use strict'
// Event streams that subscribe to topics.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head, until } = require('../support/client')
const { serveProgram } = require('../support/program')
const { dial } = require('../support/websocket')

/** A reply that keeps its body so far in `text`. */
async function listen(t, port, path = '/') {
  const [reply] = await once(http.get({ host: '127.0.0.1', port, path, agent: false }), 'response')
  t.after(() => reply.destroy())
  reply.text = ''
  reply.on('error', () => {})
  return reply.setEncoding('utf8').on('data', (piece) => (reply.text += piece))
}

async function serveTopic(t) {
  const streams = []
  const served = await serveApp(t, (app) => {
    app.get('/', (_req, res) => void streams.push(res.sse({ heartbeat: 0 }).subscribe('news').subscribe('news')))
    app.websocket('/socket', { message: (ws, message) => ws.publish('news', message) })
  })
  return { ...served, streams }
}

test('publications are events, in order with what the stream sends, and no line passes for a field', async (t) => {
  const { app, port, url, streams } = await serveTopic(t)
  const reply = await listen(t, port)
  assert.equal(app.publish('news', 'é\r\nevent: forged\rid: 1\n\n'), true)
  streams[0].send('own')
  app.publish('news', Buffer.from(''))
  app.publish('sport', 'early')
  streams[0].subscribe(Buffer.from('sport')).unsubscribe('news')
  assert.deepEqual([app.publish('news', 'late'), app.publish('sport', 'goal')], [false, true])
  streams[0].subscribe('news')
  const client = await dial(t, `${url}/socket`)
  client.send('socket')
  await until(() => reply.text.endsWith('socket\n\n'))
  const first = 'data: é\ndata: event: forged\ndata: id: 1\ndata: \ndata: \n\n'
  assert.equal(reply.text, `${first}data: own\n\ndata: \n\ndata: goal\n\ndata: socket\n\n`)
})

test('a stream is no subscriber once either side has ended it', async (t) => {
  const { app, port, ask, streams } = await serveTopic(t)
  const [first] = [await listen(t, port), await listen(t, port)]
  await ask('HEAD /')
  await until(() => app.numSubscribers('news') === 2)
  first.destroy()
  streams[1].close()
  await until(() => app.numSubscribers('news') === 0)
  for (const stream of streams) stream.subscribe('news')
  assert.equal(app.numSubscribers('news'), 0)
})

test("a client that does not read is cut off, and one that does keeps all, and its stream's backpressure", async (t) => {
  const { app, port, connect, streams } = await serveTopic(t)
  const reader = await listen(t, port)
  const sleeper = (await connect()).send(head('GET /'))
  await sleeper.received('\r\n\r\n')
  sleeper.socket.pause()
  const message = 'x'.repeat(1024 * 1024)
  let sent = 0
  while (!streams[1].closed) {
    assert.ok(++sent < 64)
    app.publish('news', message)
    await until(() => reader.text.length === sent * (message.length + 8))
  }
  assert.equal(app.numSubscribers('news'), 1)
  assert.equal(streams[0].send(message), false)
  await streams[0].drained()
})

test("a publication reaches the streams of every thread, and a dead worker's are no subscribers", async (t) => {
  const { port, ask } = await serveProgram(t, require.resolve('./programs/shared-state'))
  const replies = []
  while (replies.length < 3) replies.push(await listen(t, port, '/events'))
  await ask('POST /publish', { body: 'hello' })
  await until(() => replies.every(({ text }) => /^: thread \d\n\ndata: hello\n\n$/.test(text)))
  assert.equal(new Set(replies.map(({ text }) => text)).size, 3)
  await until(async () => (await ask('POST /die')).status === 503)
  await until(async () => (await ask('GET /count')).text === '2')
})

for (const way of ['close', 'end']) {
  test(`a stream gets no publication that follows its ${way}()`, async (t) => {
    const leavers = []
    const { app, port } = await serveApp(t, (app) =>
      app.get('/', (_req, res) => {
        const stream = res.sse({ heartbeat: 0 }).subscribe('news')
        leavers.push(() => (way === 'close' ? stream.close() : res.end()))
      }),
    )
    const [leaving, staying] = [await listen(t, port), await listen(t, port)]
    app.publish('news', 'before')
    leavers[0]()
    app.publish('news', 'after')
    await until(() => leaving.complete && staying.text.endsWith('after\n\n'))
    assert.equal(leaving.text, 'data: before\n\n')
  })
}

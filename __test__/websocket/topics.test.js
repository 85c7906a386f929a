'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { until } = require('../support/client')
const { serveSocket, text } = require('../support/websocket')

test('a publication reaches the subscribers of every I/O thread, in order with what is sent to each', async (t) => {
  const { app, dial, sockets } = await serveSocket(t, {}, { ioThreads: 3 })
  const clients = []
  for (let count = 0; count < 7; count++) clients.push(await dial())
  for (const ws of sockets.slice(1)) ws.subscribe('news')
  const large = Buffer.alloc(5000, 'z')
  assert.equal(app.publish('news', 'one'), true)
  for (const ws of sockets) ws.send('two')
  app.publish(Buffer.from('news'), large, true)
  app.publish('news', '')
  for (const ws of sockets) ws.send('end')
  for (const client of clients.slice(1)) assert.deepEqual(await client.received(5), ['one', 'two', large, '', 'end'])
  assert.deepEqual(await clients[0].received(2), ['two', 'end'])
})

test("a socket's own publication goes to the others alone", async (t) => {
  const { dial, sockets } = await serveSocket(t, { open: (ws) => ws.subscribe('room') })
  const speaker = await dial()
  assert.equal(sockets[0].publish('room', 'alone'), false)
  const listener = await dial()
  assert.equal(sockets[0].publish('room', 'hello'), true)
  sockets[0].send('end')
  assert.deepEqual([await listener.received(1), await speaker.received(1)], [['hello'], ['end']])
})

test('a socket can tell the others of its own close', async (t) => {
  const { dial } = await serveSocket(t, {
    open: (ws) => ws.subscribe('room'),
    close: (ws) => ws.publish('room', 'left'),
  })
  const [leaver, stayer] = [await dial(), await dial()]
  leaver.close()
  assert.deepEqual(await stayer.received(1), ['left'])
})

test('subscriptions take effect at once, and are counted and reported until the close', async (t) => {
  const changes = []
  const subscription = (_ws, topic, now, before) => changes.push(`${text(topic)} ${before}>${now}`)
  const { app, dial, sockets } = await serveSocket(t, { subscription })
  const clients = [await dial(), await dial()]
  const [first, second] = sockets
  assert.deepEqual([first.subscribe('é'), first.subscribe('é'), second.subscribe('é')], [true, true, true])
  first.subscribe('#')
  assert.deepEqual([first.getTopics(), first.isSubscribed('#'), second.isSubscribed('#')], [['#', 'é'], true, false])
  assert.deepEqual([app.numSubscribers('é'), app.numSubscribers('e'), app.publish('e', 'x')], [2, 0, false])
  app.publish('é', 'both')
  assert.deepEqual([second.unsubscribe('é'), second.unsubscribe('é')], [true, false])
  app.publish('é', 'first only')
  second.send('end')
  assert.deepEqual(await clients[0].received(2), ['both', 'first only'])
  assert.deepEqual(await clients[1].received(2), ['both', 'end'])
  clients[0].terminate()
  await until(() => app.numSubscribers('é') === 0)
  assert.deepEqual(changes, ['é 0>1', 'é 1>2', '# 0>1', 'é 2>1', '# 1>0', 'é 1>0'])
})

test('two servers share no topic, and one that is not listening has no subscriber', async (t) => {
  const [one, other] = [await serveSocket(t, { open: (ws) => ws.subscribe('a') }), await serveSocket(t, {})]
  await one.dial()
  assert.deepEqual([one.app.publish('a', ''), other.app.publish('a', '')], [true, false])
  assert.deepEqual([new App().publish('a', ''), new App().numSubscribers('a')], [false, 0])
  assert.throws(() => one.app.publish('a', { not: 'data' }), { code: 'UNODE_INVALID_ARGUMENT' })
  assert.throws(() => one.app.publish(1, ''), { code: 'UNODE_INVALID_ARGUMENT' })
})

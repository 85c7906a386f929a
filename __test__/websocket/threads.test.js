'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveProgram } = require('../support/program')
const { dial } = require('../support/websocket')

/** Two clients on each of the three threads. */
async function joinChat(t) {
  const program = await serveProgram(t, require.resolve('./programs/chat'))
  const clients = []
  for (let count = 0; count < 6; count++) {
    const client = await dial(t, `ws://127.0.0.1:${program.port}`)
    client.thread = (await client.received(1)).shift()
    clients.push(client)
  }
  assert.equal(new Set(clients.map(({ thread }) => thread)).size, 3)
  return { program, clients }
}

test('a publication from any thread reaches the subscribers of all', async (t) => {
  const { clients } = await joinChat(t)
  const said = clients.map((_, index) => `from ${index}`)
  for (const [index, client] of clients.entries()) client.send(said[index])
  for (const client of clients) assert.deepEqual((await client.received(6)).toSorted(), said)
})

test('a publication follows what another thread has just subscribed or unsubscribed', async (t) => {
  const { port } = await serveProgram(t, require.resolve('./programs/late-subscriber'))
  const clients = {}
  for (let count = 0; count < 2; count++) {
    const client = await dial(t, `ws://127.0.0.1:${port}`)
    clients[(await client.received(1)).shift()] = client
  }
  for (const client of Object.values(clients)) client.send('go')
  assert.deepEqual(await clients.worker.received(2), ['due', 'done'])
  assert.deepEqual(await clients.main.received(3), ['early', 'due', 'late'])
})

test("a dead worker's sockets close and leave their topics, and the others go on", async (t) => {
  const { clients } = await joinChat(t)
  const victim = clients.find(({ thread }) => thread !== '0')
  const survivors = clients.filter(({ thread }) => thread !== victim.thread)
  victim.send('crash')
  for (const client of clients) if (!survivors.includes(client)) assert.equal((await client.closed)[0], 1001)
  survivors[0].send('count')
  survivors[0].send('still here')
  assert.deepEqual(await survivors[0].received(2), ['4 subscribers', 'still here'])
  for (const client of survivors.slice(1)) assert.deepEqual(await client.received(1), ['still here'])
})

test('a shutdown closes the sockets of every thread with 1001', { skip: process.platform === 'win32' }, async (t) => {
  const { program, clients } = await joinChat(t)
  program.child.kill('SIGTERM')
  for (const client of clients) assert.equal((await client.closed)[0], 1001)
  await program.ended()
  assert.deepEqual(
    program.all('closed').map(({ code }) => code),
    Array(6).fill(1001),
  )
})

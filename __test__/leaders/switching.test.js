'use strict'
// The lead may change after every turn here. Nothing may be lost, repeated or reordered.

const assert = require('node:assert/strict')
const { AsyncLocalStorage } = require('node:async_hooks')
const { test } = require('node:test')
const { setImmediate: nextTurn } = require('node:timers/promises')
const { setLeaderPolicy } = require('../../lib/native')
const { serveApp } = require('../support/app')
const { head, until } = require('../support/client')
const { SEED, neverLeads } = require('../support/leader')
const { serveProgram } = require('../support/program')
const { dial, echo } = require('../support/websocket')

setLeaderPolicy('random', SEED)

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index))

function assertBothLed(app) {
  const { javascript, io } = app.stats().turns
  assert.ok(neverLeads || (javascript > 10 && io > 10), `turns: ${javascript} and ${io}`)
}

test('pipelined requests each run once, and their replies keep their order', async (t) => {
  const seen = [[], [], [], []]
  const { app, connect } = await serveApp(t, (app) =>
    app.get('/:client/:number', ({ params: { client, number } }) => {
      seen[client].push(number)
      return number % 3 ? `<${number}>` : nextTurn(`<${number}>`)
    }),
  )
  const sent = numbers(500)
  const replies = seen.map(async (_, client) => {
    const wire = (await connect()).send(sent.map((number) => head(`GET /${client}/${number}`)).join(''))
    return (await wire.received('<499>')).match(/(?<=<)\d+/g)
  })
  assert.deepEqual(await Promise.all(replies), [sent, sent, sent, sent])
  assert.deepEqual(seen, [sent, sent, sent, sent])
  assertBothLed(app)
})

test('WebSocket messages come back once each and in order', async (t) => {
  const { app, url } = await serveApp(t, (app) => app.websocket('/', echo))
  const [client, sent] = [await dial(t, url), numbers(1000)]
  for (const message of sent) await nextTurn(client.send(message))
  assert.deepEqual(await client.received(sent.length), sent)
  assertBothLed(app)
})

test('a request begins in the async context of listen(), and leaves nothing in the next', async (t) => {
  const storage = new AsyncLocalStorage()
  const handler = () => {
    const found = storage.getStore()
    storage.enterWith('a request')
    return String(found)
  }
  const { app, ask } = await storage.run('listen', () => serveApp(t, (app) => app.get('/', handler)))
  for (let count = 0; count < 60; count++) assert.equal((await ask('GET /')).text, 'listen')
  assertBothLed(app)
})

for (const LEADER of ['javascript', 'io', 'random']) {
  test(`with the policy ${LEADER}, each throw is uncaught once, and costs no other request`, async (t) => {
    const args = ['--require', require.resolve('../support/leader'), require.resolve('./programs/throwing')]
    const program = await serveProgram(t, args, { env: { LEADER } })
    const paths = numbers(60).map((number) => `/${['at-once', 'in-a-tick', 'never'][number % 3]}/${number}`)
    const wires = await Promise.all(paths.map(program.connect))
    for (const [index, wire] of wires.entries()) wire.send(head(`GET ${paths[index]}`))
    await Promise.all(wires.map((wire, index) => wire.received(paths[index])))
    await until(() => program.all('uncaught').length >= 40)
    const thrown = program.all('uncaught').map(({ message }) => message)
    assert.deepEqual(thrown.toSorted(), paths.filter((path) => !path.startsWith('/never')).toSorted())
  })
}

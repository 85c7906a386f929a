'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { until } = require('../support/client')
const { serveProgram } = require('../support/program')
const { SERVICE, lineToWorker, openLine, tally } = require('../support/threads')

const CAUSES = { exit: /exited with code 3/, throw: /a stray error/, reject: /a stray rejection/ }

for (const [how, cause] of Object.entries(CAUSES)) {
  test(`a worker that dies by ${how} is answered for, logged and replaced`, async (t) => {
    const service = await serveProgram(t, SERVICE, { given: { threads: 2 } })
    const lines = []
    while (lines.length < 4) lines.push(await lineToWorker(t, service.port))
    const [waiter, streamer, idler, killer] = lines
    const waiting = waiter.ask('GET /wait/60000')
    const broken = assert.rejects(streamer.ask('GET /stream'), { code: 'ECONNRESET' })
    await service.told('waiting')
    await until(async () => (await idler.ask('GET /stats')).json().inFlight === 3)
    const [socket] = Object.values(idler.agent.freeSockets).flat()

    assert.equal((await killer.ask(`GET /die/${how}`)).status, 503)
    const { status, headers } = await waiting
    assert.deepEqual([status, headers['retry-after']], [503, '1'])
    await broken
    assert.notEqual((await idler.ask('GET /')).json().thread, idler.thread)
    assert.equal(socket.destroyed, false)

    const { code, message, thread } = await service.told('logged')
    assert.deepEqual([code, thread], ['UNODE_WORKER_DIED', 0])
    assert.match(message, cause)
    await service.told('joined', 3)
    assert.deepEqual(Object.values(await tally(service.port, 8)), [4, 4])
    assert.equal(service.all('listening').length, 1)
  })
}

test('only a worker that keeps dying is restarted with growing delays', async (t) => {
  const service = await serveProgram(t, SERVICE, { given: { threads: 2 } })
  for (let death = 1; death <= 5; death++) {
    await (await lineToWorker(t, service.port)).ask('GET /die/exit')
    await service.told('joined', 2 + death)
  }
  const delays = service.all('logged').map(({ message }) => Number(/restarted in (\d+) ms/.exec(message)?.[1] ?? 0))
  assert.deepEqual(delays, [0, 0, 0, 100, 200])
})

test('workers that are terminated under load cost only 503s, and leave nothing behind', async (t) => {
  const service = await serveProgram(t, require.resolve('./programs/terminator'), { given: { threads: 3 } })
  const statuses = new Set()
  async function load(name) {
    for (let round = 0; service.all('terminated').length < 6; round++) {
      const line = await openLine(t, service.port)
      for (let turn = 0; turn < 20; turn++) {
        const body = `${name} ${round} ${turn} `.repeat(turn % 4 === 0 ? 5000 : 1)
        const { status, text } = await line.ask('POST /echo', { body })
        statuses.add(status)
        if (status === 200) assert.equal(text, body)
      }
      line.agent.destroy()
    }
  }
  await Promise.all(Array.from({ length: 16 }, (_, name) => load(name)))
  statuses.delete(503)
  assert.deepEqual([...statuses], [200])
  await until(async () => {
    const { handles, connections, pending } = (await service.ask('GET /stats')).json()
    return handles === 1 && connections === 1 && pending === 0
  })
  assert.deepEqual([service.exit, service.output], [null, ''])
})

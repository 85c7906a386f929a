'use strict'

const assert = require('node:assert/strict')
const { availableParallelism } = require('node:os')
const { test } = require('node:test')
const { serveProgram } = require('../support/program')
const { SERVICE, lineToWorker, openLine, tally } = require('../support/threads')

for (const [threads, ioThreads] of [[3], [2, 1], [2, 3], [1, 3]]) {
  test(`${threads} threads get equal shares of one port from ${ioThreads ?? 'as many'} I/O threads`, async (t) => {
    const service = await serveProgram(t, SERVICE, { given: { threads, ioThreads } })
    assert.deepEqual(Object.values(await tally(service.port, 12)), Array(threads).fill(12 / threads))
    const body = Buffer.alloc(300_000, 'abc')
    for (let turn = 0; turn < 6; turn++) assert.deepEqual((await service.ask('POST /echo', { body })).bytes, body)
    assert.equal((await service.ask('GET /stats')).json().responses['2xx'], 18)
  })
}

test("'auto' takes a thread for each core", { skip: availableParallelism() > 16 }, async (t) => {
  const { port } = await serveProgram(t, SERVICE, { given: { threads: 'auto' } })
  assert.equal(Object.keys(await tally(port, 2 * availableParallelism())).length, availableParallelism())
})

test('the callback runs once, on the main thread, after every worker has joined', async (t) => {
  const service = await serveProgram(t, SERVICE, { given: { threads: 3 } })
  await service.told('joined', 3)
  assert.deepEqual(
    service.events.map(({ event, thread, port }) => [event, thread === 0, port]),
    [
      ['joined', false, service.port],
      ['joined', false, service.port],
      ['listening', true, service.port],
      ['joined', true, service.port],
    ],
  )
  for (let turn = 0; turn < 3; turn++) {
    const { thread, isPrimary, pid } = await openLine(t, service.port)
    assert.deepEqual([isPrimary, pid], [thread === 0, service.child.pid])
  }
})

test('a thread answers while another is blocked', async (t) => {
  const service = await serveProgram(t, SERVICE, { given: { threads: 2 } })
  const [main, worker] = [await openLine(t, service.port), await openLine(t, service.port)]
  main.ask('GET /block/60000').catch(() => {})
  await service.told('blocking')
  assert.equal((await worker.ask('GET /say/free')).text, 'free')
})

for (const closer of ['the main thread', 'a worker']) {
  test(`close() on ${closer} drains every thread, and the process ends`, async (t) => {
    const service = await serveProgram(t, SERVICE, { given: { threads: 2 } })
    const waiting = [service.ask('GET /wait/400'), service.ask('GET /wait/400')]
    await service.told('waiting', 2)
    const line = await (closer === 'a worker' ? lineToWorker : openLine)(t, service.port)
    await line.ask('GET /close')
    const threads = (await Promise.all(waiting)).map((reply) => reply.json().thread)
    assert.equal(new Set(threads).size, 2)
    assert.deepEqual(await service.ended(), { code: 0, signal: null })
    assert.equal((await service.told('closed')).thread === 0, closer === 'the main thread')
    assert.deepEqual([service.all('logged'), service.output], [[], ''])
  })
}

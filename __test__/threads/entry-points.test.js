'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { head, until } = require('../support/client')
const { noSignals, serveProgram } = require('../support/program')
const { SERVICE, lineToWorker, openLine, tally } = require('../support/threads')

for (const name of ['fetch', 'http', 'express']) {
  test(`unode-rs/${name} serves from two threads, replaces a worker, and closes on both`, {
    skip: noSignals,
  }, async (t) => {
    const service = await serveProgram(t, require.resolve('./programs/entries'), { given: { name } })
    const lines = [await openLine(t, service.port), await openLine(t, service.port)]
    assert.deepEqual(
      lines.map(({ isPrimary }) => isPrimary),
      [true, false],
    )

    assert.equal((await lines[1].ask('GET /die')).status, 503)
    assert.equal((await lines[1].ask('GET /')).status, 200)
    await until(async () => Object.keys(await tally(service.port, 2)).length === 2)
    assert.match(service.output, /UNODE_WORKER_DIED/)

    const waiting = [service.ask('GET /wait'), service.ask('GET /wait')]
    await service.told('waiting', 2)
    service.child.kill('SIGHUP')
    assert.deepEqual(
      (await Promise.all(waiting)).map(({ status }) => status),
      [200, 200],
    )
    assert.deepEqual(await service.ended(), { code: 0, signal: null })
    const isOnMain = ({ thread }) => thread === 0
    assert.deepEqual(service.all('closed').map(isOnMain), [false, true])
    assert.deepEqual(service.all('listening').map(isOnMain), [true])
  })
}

test('closing on one thread ends the event streams of all', async (t) => {
  const service = await serveProgram(t, SERVICE, { given: { threads: 2 } })
  const wires = [await service.connect(), await service.connect()]
  for (const wire of wires) await wire.send(head('GET /events')).received('data: hello')
  await (await lineToWorker(t, service.port)).ask('GET /close')
  for (const wire of wires) assert.match(await wire.ended(), /\r\n0\r\n\r\n$/)
})

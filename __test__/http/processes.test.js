'use strict'
// A server's part in its process: clusters, threads, and what keeps the process alive.

const assert = require('node:assert/strict')
const { SCHED_NONE } = require('node:cluster')
const path = require('node:path')
const { test } = require('node:test')
const { ask, head, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { runProgram, serveProgram } = require('../support/program')

const noDescriptors = process.platform === 'win32' && 'Windows cannot pass a socket to the engine'

for (const kind of ['port', 'Unix socket']) {
  const skip = noDescriptors
  test(`cluster workers share a ${kind}, and close when they are disconnected`, { skip }, async (t) => {
    const socketPath = kind === 'port' ? undefined : path.join(temporaryFolder(t), 'socket')
    const program = await serveProgram(t, require.resolve('./programs/cluster'), { given: { at: socketPath ?? 0 } })
    const workers = new Set()
    await until(async () => workers.add((await ask(program.port, 'GET /', { socketPath })).text).size === 2)
    assert.deepEqual([[...workers].sort(), (await program.told('listening')).isOnePort], [['1 of 1', '2 of 1'], true])
    program.child.stdin.end()
    assert.deepEqual([await program.ended(), program.all('closed').length], [{ code: 0, signal: null }, 2])
  })
}

test('a second cluster cannot take the port of the first', { skip: noDescriptors }, async (t) => {
  const file = require.resolve('./programs/cluster')
  const first = await serveProgram(t, file, { given: { at: 0, policy: SCHED_NONE } })
  assert.match((await first.ask('GET /')).text, /^[12] of 1$/)
  const second = runProgram(t, file, { given: { at: first.port } })
  assert.equal((await second.told('failed')).code, 'EADDRINUSE')
})

test('the process of an unreferenced server lives as long as its connections', async (t) => {
  const program = await serveProgram(t, require.resolve('./programs/unreferenced'))
  assert.equal((await program.ask('GET /')).text, 'late')
  assert.deepEqual(await program.ended(), { code: 0, signal: null })
})

for (const count of [1, 2]) {
  test(`closeAllConnections reaches every thread, and spares the tunnels of ${count}`, async (t) => {
    const program = await serveProgram(t, require.resolve('./programs/threaded'))
    const open = async (request, answer) => {
      const wire = await program.connect()
      await wire.send(request).received(answer)
      return wire
    }
    // Connections are dealt in turn, the first to the main thread.
    const busy = [await open(head('GET /'), 'waiting')]
    const tunnels = []
    while (tunnels.length < count) tunnels.push(await open(head('GET /', { Connection: 'Upgrade', Upgrade: 'a' }), '>'))
    busy.push(await open(head('GET /'), 'waiting'), await open(head('GET /'), 'waiting'))
    program.child.stdin.write('now')
    for (const wire of busy) await wire.ended()
    for (const wire of tunnels) await wire.send('alive').received('>alive')
  })
}

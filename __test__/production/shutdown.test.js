'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { sleep, until } = require('../support/client')
const { noSignals, runProgram, serveProgram } = require('../support/program')
const { SERVICE } = require('../support/threads')

const serve = (t, given) => serveProgram(t, SERVICE, { given })
const hooksOf = (service) => service.all('hook').map(({ thread, name }) => `${thread ? 'worker' : 'main'} ${name}`)

test('importing the package and listening install no handler', async (t) => {
  const source = `const before = process.eventNames()
    const app = new (require('unode-rs').App)()
    const added = () => process.eventNames().filter((name) => !before.includes(name))
    const imported = added()
    app.listen(0, () => require('../support/program').tell('added', { imported, listening: added() }))`
  const { imported, listening } = await runProgram(t, ['-e', source], { cwd: __dirname }).told('added')
  assert.deepEqual([imported, listening], [[], ['exit']])
})

test('the handlers are there from listen to close', async (t) => {
  const before = process.listenerCount('SIGTERM')
  const { app } = await serveApp(t, () => {}, { shutdown: true })
  assert.equal(process.listenerCount('SIGTERM'), before + 1)
  await app.close()
  assert.equal(process.listenerCount('SIGTERM'), before)
})

test('a wrong shutdown option names itself', () => {
  for (const [name, value] of Object.entries({ signal: 'SIGTERM', signals: ['SIGKILL'], timeout: -1, hooks: [1] })) {
    const expected = { code: 'UNODE_INVALID_OPTION', message: new RegExp(`"shutdown\\.${name}"`) }
    assert.throws(() => new App({ shutdown: { [name]: value } }), expected)
  }
})

test('a signal drains every thread, then runs the hooks in order on each', { skip: noSignals }, async (t) => {
  const service = await serve(t, { threads: 2, hooks: ['slow', 'quick'] })
  const waiting = [service.ask('GET /wait/700'), service.ask('GET /wait/700')]
  await service.told('waiting', 2)
  service.child.kill('SIGTERM')
  for (const { status, headers } of await Promise.all(waiting))
    assert.deepEqual([status, headers.connection], [200, 'close'])
  await assert.rejects(service.ask('GET /'), { code: 'ECONNREFUSED' })
  assert.deepEqual(await service.ended(), { code: 0, signal: null })
  assert.deepEqual(hooksOf(service), ['worker slow', 'worker quick', 'main slow', 'main quick'])
})

test('the deadline cuts off a request, and a worker that is stuck', { skip: noSignals }, async (t) => {
  const service = await serve(t, { threads: 2, shutdown: { timeout: 100, signals: ['SIGHUP'] }, hooks: ['quick'] })
  const cut = [assert.rejects(service.ask('GET /wait/60000'))]
  await service.told('waiting')
  cut.push(assert.rejects(service.ask('GET /block/60000')))
  await service.told('blocking')
  service.child.kill('SIGHUP')
  await Promise.all(cut)
  assert.deepEqual([(await service.ended()).code, hooksOf(service)], [1, ['main quick']])
})

const FAILURES = {
  'fails, and the next still runs': [{ hooks: ['fails', 'quick'] }, /the hook failed/, ['main quick']],
  'fails in a worker': [{ threads: 2, hooks: ['failsInWorker'] }, /the hook failed/, []],
  hangs: [{ shutdown: { timeout: 50 }, hooks: ['hangs', 'quick'] }, /took over 50 ms/, ['main hangs']],
}

for (const [what, [given, message, hooks]] of Object.entries(FAILURES)) {
  test(`the exit code is 1 when a hook ${what}`, { skip: noSignals }, async (t) => {
    const service = await serve(t, given)
    service.child.kill('SIGINT')
    assert.deepEqual([(await service.ended()).code, hooksOf(service)], [1, hooks])
    assert.match((await service.told('logged')).message, message)
  })
}

test('a second signal exits at once, unless it only echoes the first', { skip: noSignals }, async (t) => {
  const service = await serve(t, { shutdown: { timeout: 60_000 }, hooks: ['hangs'] })
  service.child.kill('SIGINT')
  service.child.kill('SIGTERM')
  await service.told('hook')
  await sleep(1100)
  assert.equal(service.exit, null)
  await until(() => service.child.kill('SIGINT') === false || service.exit)
  assert.equal((await service.ended()).code, 130)
})

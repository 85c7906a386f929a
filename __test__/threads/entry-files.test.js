'use strict'

const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { pathToFileURL } = require('node:url')
const { App } = require('unode-rs')
const { ask } = require('../support/client')
const { runProgram, serveProgram } = require('../support/program')
const { tally } = require('../support/threads')

const program = (name) => path.join(__dirname, 'programs', name)
const TSX = require.resolve('tsx/cli')
const LOOPBACK = { port: 0, host: '127.0.0.1' }

const STARTS = {
  CommonJS: [program('common.js')],
  'CommonJS, named without its extension': [program('common')],
  ESM: [program('module.mjs')],
  'ESM through tsx': [TSX, program('typed.mts')],
  'CommonJS through tsx': [TSX, program('typed.cts')],
  'ESM through --import tsx': ['--import', 'tsx', program('typed.mts')],
  'CommonJS, with flags that only a process takes': ['--max-old-space-size=500', '--title=x', program('common.js')],
}

for (const [name, args] of Object.entries(STARTS)) {
  test(`workers run an entry file in ${name}, with the same argv`, async (t) => {
    const service = await serveProgram(t, [...args, '--flag', 'a b'], { cwd: __dirname })
    const [main, worker] = [(await service.ask('GET /')).json(), (await service.ask('GET /')).json()]
    // The tsx command passes this on to its child, which it cannot do with SIGKILL.
    service.child.kill()
    await service.ended()
    assert.deepEqual([main.thread, main.argv.slice(2), main.isMain], [0, ['--flag', 'a b'], true])
    assert.notEqual(worker.thread, 0)
    assert.deepEqual({ ...worker, thread: 0 }, main)
  })
}

test("under PM2, workers run the program and not PM2's wrapper", async (t) => {
  const env = { pm_exec_path: program('common.js') }
  const service = await serveProgram(t, program('ProcessContainer.js'), { env })
  const threads = [(await service.ask('GET /')).json().thread, (await service.ask('GET /')).json().thread]
  assert.notEqual(threads[0], threads[1])
})

test('a file that names itself as the entry works when another program imports it', async (t) => {
  const source = `await import(${JSON.stringify(pathToFileURL(program('module.mjs')))})`
  const { port } = await serveProgram(t, ['--input-type=module', '-e', source], { env: { NAMES_ITSELF: '1' } })
  assert.deepEqual(Object.values(await tally(port, 4)), [2, 2])
})

test('`entry` names another file, for one App after another and for a second listen', async (t) => {
  for (const entry of [program('plain.js'), pathToFileURL(program('plain.js'))]) {
    const app = new App({ threads: 2, entry }).get('/', () => ({ thread: 'main' }))
    t.after(() => app.close())
    assert.deepEqual(await tally((await app.listen(LOOPBACK)).port, 4), { main: 2, worker: 2 })
    assert.throws(() => app.get('/late', () => ''), { code: 'UNODE_ROUTES_SEALED' })
    app.close()
    assert.deepEqual(await tally((await app.listen(LOOPBACK)).port, 4), { main: 2, worker: 2 })
    await app.close()
  }
})

test('Apps of one file share its workers, and each closes by itself', async (t) => {
  const service = runProgram(t, program('several.js'))
  await service.told('double', 3)
  assert.equal(service.all('started').length, 3)
  const ports = {}
  for (const [name, threads] of Object.entries({ single: 1, private: 1, triple: 3, double: 2 })) {
    const [port, ...others] = new Set(service.all(name).map((event) => event.port))
    assert.deepEqual([others, (await ask(port, 'GET /')).json().name], [[], name])
    assert.deepEqual(Object.values(await tally(port, 6)), Array(threads).fill(6 / threads))
    ports[name] = port
  }
  await ask(ports.triple, 'GET /close/triple')
  await service.told('closed')
  assert.deepEqual(Object.values(await tally(ports.double, 4)), [2, 2])
  for (const name of ['double', 'single', 'private']) await ask(ports[name], `GET /close/${name}`)
  assert.deepEqual([await service.ended(), service.output], [{ code: 0, signal: null }, ''])
})

const FAILURES = {
  ends: ['UNODE_WORKER_NOT_LISTENING', /faulty\.js, ended without calling listen\(\)/],
  idles: ['UNODE_WORKER_NOT_LISTENING', /did not call listen\(\) in 300 ms/],
  exits: ['UNODE_WORKER_FAILED', /exited with code 7/],
  throws: ['UNODE_WORKER_FAILED', /JSON/, 'SyntaxError'],
  throwsLater: ['UNODE_WORKER_FAILED', /JSON/, 'SyntaxError'],
  adds: ['UNODE_ROUTES_DIFFER', /route 2 is POST \/extra there, and missing on the main thread/],
}

for (const [fault, [code, message, cause]] of Object.entries(FAILURES)) {
  test(`listen fails, names the cause and leaves nothing running when a worker ${fault}`, async (t) => {
    const given = { fault, startupTimeout: fault === 'idles' ? 300 : undefined }
    const service = runProgram(t, program('faulty.js'), { given })
    const failure = await service.told('failed')
    assert.deepEqual([failure.code, failure.cause], [code, cause])
    assert.match(failure.message, message)
    assert.deepEqual([(await service.ended()).code, service.all('listening'), service.output], [0, [], ''])
  })
}

test('listen fails without an entry file', async (t) => {
  const missing = new App({ threads: 2, entry: 'no-such-file.js' })
  await assert.rejects(missing.listen(0), { code: 'UNODE_NO_ENTRY', message: /no-such-file\.js was not found/ })
  const source = "new (require('unode-rs').App)({ threads: 2 }).listen(0)"
  const service = runProgram(t, ['-e', source, program('common.js')], { cwd: __dirname })
  assert.equal((await service.ended()).code, 1)
  assert.match(service.output, /no main script.*UNODE_NO_ENTRY/s)
})

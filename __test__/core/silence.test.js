'use strict'
// What the engine must not drop without a word, on every entry point.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { gunzipSync } = require('node:zlib')
const { head, sleep } = require('../support/client')
const { serveProgram } = require('../support/program')

const PROGRAM = `${__dirname}/programs/entry.js`
const launcher = ['sh', '-c', 'ulimit -n 128 && exec "$@"', 'sh', process.execPath]

for (const entry of ['app', 'fetch', 'http', 'express']) {
  test(`${entry}: running out of descriptors is logged once, and the client is served later`, {
    skip: process.platform === 'win32',
  }, async (t) => {
    const program = await serveProgram(t, PROGRAM, { launcher, given: { entry } })
    const first = await program.connect()
    await first.send(head('GET /starve')).received('EMFILE')
    const waiting = (await program.connect()).send(head('GET /relieve'))
    const { code, message } = await program.told('logged')
    assert.equal(code, 'UNODE_ENGINE_FAULT')
    assert.match(message, /cannot be accepted: .*(open files|descriptors)/)
    // The engine tries again several times in this long.
    await sleep(300)
    first.send(head('GET /relieve'))
    await waiting.received('relieved')
    assert.equal(program.all('logged').length, 1)
  })

  test(`${entry}: a compressed reply is not lost to a process.exit() that follows it`, async (t) => {
    // The first is compressed in the loop, and the others on a pool.
    for (const repeats of [100, 1000, 100_000]) {
      const program = await serveProgram(t, PROGRAM, { given: { entry, repeats } })
      const { bytes } = await program.ask('GET /exit', { headers: { 'accept-encoding': 'gzip' } })
      assert.ok(String(gunzipSync(bytes)) === 'last words '.repeat(repeats))
      assert.equal((await program.ended()).code, 3)
    }
  })
}

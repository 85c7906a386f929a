'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { head } = require('../support/client')
const { serveProgram } = require('../support/program')
const { lineToWorker } = require('../support/threads')

const PROGRAM = require.resolve('./programs/threaded')

test('all threads share one cache, and any of them can purge it', async (t) => {
  const { ask, port } = await serveProgram(t, PROGRAM, { given: { threads: 3 } })
  const pages = async () =>
    new Set(await Promise.all(Array.from({ length: 9 }, async () => (await ask('GET /page')).text)))
  const before = await pages()
  await (await lineToWorker(t, port)).ask('GET /purge')
  const after = await pages()
  assert.deepEqual([before.size, after.size], [1, 1])
  assert.notDeepEqual(after, before)
})

test('while JavaScript is stuck, hits go on and a stale reply covers the missed deadline', async (t) => {
  const program = await serveProgram(t, PROGRAM, { given: { handlerTimeout: 1000 } })
  const texts = () =>
    Promise.all(['/page', '/stale', '/stale'].map(async (path) => (await program.ask(`GET ${path}`)).text))
  const [page, old] = [(await program.ask('GET /page')).text, (await program.ask('GET /stale')).text]
  ;(await program.connect()).send(head('GET /block'))
  await program.told('blocking')
  const [got, other] = await Promise.all([texts(), program.ask('GET /')])
  assert.deepEqual([got, other.status], [[page, old, old], 503])
})

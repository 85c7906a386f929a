'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { ask, until } = require('../support/client')
const { runProgram } = require('../support/program')

const skip = process.platform !== 'linux' && 'only Linux shares connections out among the sockets of a port'

test('a busy port is refused, unless both servers say reusePort', { skip }, async (t) => {
  const { port } = await serveApp(t, (app) => app.get('/', () => 'first'), { reusePort: true })
  await assert.rejects(new App().listen({ port, host: '127.0.0.1' }), { code: 'EADDRINUSE' })
  const second = new App({ reusePort: true }).get('/', () => 'second')
  await second.listen({ port, host: '127.0.0.1' })
  t.after(() => second.close())
  const answers = new Set()
  await until(async () => answers.add((await ask(port, 'GET /')).text).size === 2)
})

test('cluster workers share a port by themselves, and drain when they are disconnected', { skip }, async (t) => {
  const program = runProgram(t, require.resolve('./programs/cluster'))
  const { port } = await program.told('ready')
  const pids = new Set()
  await until(async () => pids.add((await ask(port, 'GET /')).json().pid).size === 2)
  const waiting = ask(port, 'GET /wait/500')
  await program.told('waiting')
  program.child.stdin.end()
  assert.equal((await waiting).status, 200)
  assert.deepEqual([await program.ended(), program.output], [{ code: 0, signal: null }, ''])
})

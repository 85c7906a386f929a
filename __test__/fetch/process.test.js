'use strict'
// Signals, uncaught errors and threads, each in a process of its own.

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { head, until } = require('../support/client')
const { runProgram, serveProgram } = require('../support/program')
const { tally } = require('../support/threads')

const PROGRAM = require.resolve('../support/fetch-program')
const start = (t, given) => serveProgram(t, PROGRAM, { given })
const hooksOf = (program) => program.all('hook').map(({ number }) => number)
const refuses = (program) => until(() => program.connect().then(() => false, Boolean), 'the port to close')

/** A request that stays in flight until its one byte of body is sent. */
async function hold(program) {
  const wire = (await program.connect()).send(head('POST /held', { 'Content-Length': 1 }))
  await program.told('held')
  return wire
}

describe('a fetch server in its process', { concurrency: 3, skip: process.platform === 'win32' }, () => {
  for (const signal of ['SIGINT', 'SIGTERM']) {
    test(`${signal} drains, then runs the hooks in order, then exits with 0`, async (t) => {
      const program = await start(t)
      const wire = await hold(program)
      program.child.kill(signal)
      await refuses(program)
      assert.deepEqual(hooksOf(program), [])
      await wire.send('x').received('200 OK')
      assert.deepEqual(await program.ended(), { code: 0, signal: null })
      assert.deepEqual(hooksOf(program), [1, 2])
      assert.match(program.all('info')[0].line, new RegExp(signal))
    })
  }

  test('only the chosen signal is handled, and exitOnSignal: false keeps the process', async (t) => {
    const program = await start(t, { signals: 'SIGHUP', exitOnSignal: false })
    program.child.kill('SIGHUP')
    await program.told('hook', 2)
    program.child.stdin.write('?')
    await program.told('alive')
    const other = await start(t, { signals: 'SIGHUP' })
    other.child.kill('SIGTERM')
    assert.deepEqual([await other.ended(), hooksOf(other)], [{ code: null, signal: 'SIGTERM' }, []])
  })

  for (const [path, message] of [
    ['/throw', /^Uncaught exception: SyntaxError/],
    ['/reject', /^Unhandled rejection: Error: rejected/],
  ]) {
    test(`${path} is logged, drains, runs the hooks and exits with 1`, async (t) => {
      const program = await start(t)
      const wire = await hold(program)
      await program.ask(`GET ${path}`)
      assert.match((await program.told('error')).message, message)
      await wire.send('x').received('200 OK')
      assert.deepEqual([(await program.ended()).code, hooksOf(program), program.all('error').length], [1, [1, 2], 1])
    })
  }

  test('exitOnUncaught: false logs and serves on', async (t) => {
    const program = await start(t, { exitOnUncaught: false })
    for (const path of ['/throw', '/reject']) await program.ask(`GET ${path}`)
    await program.told('error', 2)
    assert.equal((await program.ask('GET /')).status, 200)
  })

  test('handleUncaught: false leaves the error to Node', async (t) => {
    const program = await start(t, { handleUncaught: false })
    await program.ask('GET /throw').catch(() => {})
    assert.deepEqual([(await program.ended()).code, program.all('error'), hooksOf(program)], [1, [], []])
    assert.match(program.output, /SyntaxError/)
  })

  test('a busy port ends a program that does not await listen()', async (t) => {
    const second = runProgram(t, PROGRAM, { given: { port: (await start(t)).port } })
    assert.equal((await second.ended()).code, 1)
    assert.match(second.output, /EADDRINUSE/)
  })

  test('with threads, each serves and runs its hooks, and only one calls back', async (t) => {
    const program = await start(t, { threads: 2 })
    assert.equal(Object.keys(await tally(program.port, 8)).length, 2)
    program.child.kill('SIGTERM')
    assert.equal((await program.ended()).code, 0)
    assert.deepEqual([hooksOf(program).sort(), program.all('listening').length], [[1, 1, 2, 2], 1])
  })
})

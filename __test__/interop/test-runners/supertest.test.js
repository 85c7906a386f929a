'use strict'
// Jest, Vitest and Mocha run supertest on the engine, and then exit without being forced to.

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const path = require('node:path')
const { test } = require('node:test')
const { promisify } = require('node:util')

const REGISTER = require.resolve('../../../register')
const bin = (file) => path.join(__dirname, 'node_modules', file)

function jest(config, ...flags) {
  const all = { testMatch: ['**/*.jest.js'], transform: {}, rootDir: '.', ...config }
  return [bin('jest/bin/jest.js'), '--config', JSON.stringify(all), ...flags]
}

const JEST_PASSED = /Tests: +4 passed, 4 total/
const RUNS = {
  'Jest, with the preload among its setup files': [jest({ setupFiles: [REGISTER] }, '--runInBand'), JEST_PASSED],
  'Jest in workers': [jest({ setupFiles: [REGISTER] }, '--maxWorkers=2', '--workerIdleMemoryLimit=4GB'), JEST_PASSED],
  'Jest under the preload': [['-r', REGISTER, ...jest({}, '--runInBand')], JEST_PASSED],
  'Vitest in forks': [[bin('vitest/vitest.mjs'), 'run', '--pool=forks'], /Tests +4 passed/],
  // One file at a time, so that the thread which loaded the addon has ended when the next one loads it.
  'Vitest in threads': [
    [bin('vitest/vitest.mjs'), 'run', '--pool=threads', '--no-file-parallelism'],
    /Tests +4 passed/,
  ],
  Mocha: [[bin('mocha/bin/mocha.js'), '-r', REGISTER, '--timeout=30000', 'one.mocha.js'], /1 passing/],
}

for (const [name, [args, passed]] of Object.entries(RUNS)) {
  test(name, async () => {
    const options = { cwd: path.join(__dirname, 'suites'), env: { ...process.env, NO_COLOR: '1' }, timeout: 60_000 }
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, options)
    assert.match(stdout + stderr, passed)
    assert.doesNotMatch(stdout + stderr, /did not exit|failed to exit|prevents|torn down|UNODE_/)
  })
}

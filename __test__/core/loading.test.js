'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { runProgram } = require('../support/program')

for (const steps of [
  ['load only', 'load only', 'close', 'main'],
  ['close', 'terminate', 'exit', 'close'],
  ['terminate', 'main', 'close'],
  [
    ['exit', 'close', 'load only'],
    ['close', 'terminate'],
  ],
]) {
  test(`threads may load the addon and end in any order: ${JSON.stringify(steps)}`, async (t) => {
    const program = runProgram(t, `${__dirname}/programs/loaders.js`, { given: { steps } })
    assert.deepEqual(await program.ended(), { code: 0, signal: null }, program.output)
    assert.deepEqual(
      program.all('served').map(({ length }) => length),
      steps
        .flat()
        .filter((step) => step !== 'load only')
        .map(() => 70_000),
    )
  })
}

'use strict'

const path = require('node:path')
const { ask, connect, until } = require('./client')
const { runProgram } = require('./program')
const { root } = require('./project')

/** Runs an example on a free port until the test ends, and waits for the URL that it prints. */
async function startExample(t, name, env) {
  const program = runProgram(t, path.join(root, 'examples', name), { env: { PORT: '0', ...env } })
  const printed = await until(() => /http:\S+:(\d+)/.exec(program.output) ?? program.exit, `${name} to listen`)
  if (program.exit) throw new Error(`${name} ended: ${program.output}`)
  const port = Number(printed[1])
  return { program, url: printed[0], ask: (...args) => ask(port, ...args), connect: () => connect(t, port) }
}

module.exports = { startExample }

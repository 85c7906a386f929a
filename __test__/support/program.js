'use strict'
// A program in a process of its own. It tells the test of events with `tell`, a line of JSON each.

const { spawn } = require('node:child_process')
const { writeSync } = require('node:fs')
const { createInterface } = require('node:readline')
const { threadId } = require('node:worker_threads')
const { ask, connect, until } = require('./client')

/** For the program. It writes directly, so that the lines of all threads keep their order. */
const tell = (event, facts) => writeSync(1, `${JSON.stringify({ event, thread: threadId, ...facts })}\n`)

/** For the program: what the test passed as `given`. */
const given = () => JSON.parse(process.env.GIVEN ?? '{}')

/** A reason to skip a test that signals its program, or false. */
const noSignals = process.platform === 'win32' && 'Windows has no signals to catch'

class Program {
  events = []
  /** What it printed beside its events. */
  output = ''
  /** `{ code, signal }` once it has ended. */
  exit = null

  constructor([command, ...args], { given = {}, env, cwd }) {
    this.child = spawn(command, args, { cwd, env: { ...process.env, GIVEN: JSON.stringify(given), ...env } })
    createInterface(this.child.stdout).on('line', (line) => {
      if (line.startsWith('{"event"')) this.events.push(JSON.parse(line))
      else this.output += `${line}\n`
    })
    this.child.stderr.on('data', (data) => {
      this.output += data
    })
    this.child.on('close', (code, signal) => {
      this.exit = { code, signal }
    })
  }

  all(name) {
    return this.events.filter(({ event }) => event === name)
  }

  /** Waits for the `count`th event of a name, and gives it. */
  async told(name, count = 1) {
    await until(() => this.exit || this.all(name).length >= count, `event ${count} named ${name}`)
    const event = this.all(name)[count - 1]
    if (!event) throw new Error(`ended before ${name}: ${JSON.stringify([this.exit, this.events])}\n${this.output}`)
    return event
  }

  ended() {
    return until(() => this.exit, 'the program to end')
  }
}

/** Runs Node with `args` until the test ends. `launcher` stands in for Node. */
function runProgram(t, args, { launcher = [process.execPath], ...options } = {}) {
  const program = new Program([...launcher, ...[args].flat()], options)
  t.after(() => program.child.kill('SIGKILL'))
  return program
}

/** Runs a program that tells `listening` with its `port`. */
async function serveProgram(t, args, options) {
  const program = runProgram(t, args, options)
  const { port } = await program.told('listening')
  return Object.assign(program, { port, ask: (...rest) => ask(port, ...rest), connect: () => connect(t, port) })
}

module.exports = { runProgram, serveProgram, tell, given, noSignals }

'use strict'
// Starts the programs of a benchmark, each on its own core, and ends them when this process ends.

const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')

/** @typedef {import('node:child_process').ChildProcess} ChildProcess */

/** The first and last of the cores that this process may use. */
const allowed = /Cpus_allowed_list:\s*(.*)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))?.[1].split(/[,-]/) ?? []
const CORES = { server: allowed[0], load: allowed[allowed.length - 1] }

/** @type {Set<ChildProcess>} */
const running = new Set()

/** @param {ChildProcess} child killed together with what it has started */
function kill(child) {
  if (!running.delete(child) || child.pid === undefined) return
  try {
    process.kill(-child.pid, 'SIGKILL')
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ESRCH') throw error
  }
}

let guarded = false

function killAllOnExit() {
  if (guarded) return
  guarded = true
  process.on('exit', () => running.forEach(kill))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1))
}

/**
 * @param {string[]} command
 * @param {{ core?: keyof typeof CORES, env?: NodeJS.ProcessEnv, cwd?: string }} [options] no core, no pinning
 */
function launch(command, { core, env, cwd } = {}) {
  killAllOnExit()
  const [program, ...args] = core ? ['taskset', '-c', CORES[core], ...command] : command
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true, stdio: 'pipe' })
  const output = { stdout: '', stderr: '' }
  child.stdout.on('data', (piece) => (output.stdout += piece))
  child.stderr.on('data', (piece) => (output.stderr += piece))
  running.add(child)
  child.on('exit', () => kill(child))
  /** Resolves to why the program failed, or to nothing if it did not. */
  const ended = once(child, 'close').then(
    ([code, signal]) => (code === 0 ? undefined : complaint(output.stderr) || `ended with ${signal ?? code}`),
    (error) => String(error.message),
  )
  return { pid: child.pid ?? 0, output, ended, kill: () => kill(child) }
}

/** @param {string} stderr */
function complaint(stderr) {
  const lines = stderr.trim().split('\n')
  return lines.find((line) => /^\s*\w*(error|exception)\b.*:/i.test(line)) ?? lines[0]
}

/**
 * Runs a program to its end and gives what it printed.
 * @param {string[]} command
 * @param {Parameters<typeof launch>[1] & { timeout?: number }} [options]
 */
async function outputOf(command, { timeout = 120_000, ...options } = {}) {
  const program = launch(command, options)
  const deadline = setTimeout(program.kill, timeout)
  const failure = await program.ended
  clearTimeout(deadline)
  if (failure) throw new Error(`${command[0]}: ${failure}`)
  return program.output.stdout
}

module.exports = { launch, outputOf }

'use strict'
// Running programs from the project's scripts.

const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')

const root = path.join(__dirname, '..')

/**
 * Runs a program in the project's folder, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
function run(program, args, options) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && program === 'npm'
  const { status, error, stdout } = spawnSync(program, args, { cwd: root, stdio: 'inherit', shell, ...options })
  if (error) console.error(`Cannot run ${program}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
  return stdout
}

/**
 * As `run`, but gives what the program printed.
 * @param {Parameters<typeof run>} command
 */
const outputOf = (...[program, args, options]) =>
  String(run(program, args, { stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 2 ** 28, ...options }))

/**
 * Installs a folder's locked packages, unless they are newer than its lock file.
 * @param {string} [folder]
 */
function install(folder = root) {
  /** @param {string} file */
  const changed = (file) => fs.statSync(path.join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0
  if (changed('node_modules/.package-lock.json') >= changed('package-lock.json')) return
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder })
}

module.exports = { root, run, outputOf, install }

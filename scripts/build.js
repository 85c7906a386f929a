'use strict'
// Builds the addon into lib/native/. With --debug it builds quickly and runs slowly.

const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { root, run } = require('./run')

const MINIMUM_RUST = [1, 94]
/** @type {Record<string, string>} */
const LIBRARIES = { win32: 'unode_rs.dll', darwin: 'libunode_rs.dylib' }
/**
 * How `cargo rustc` ends for a release. Cargo skips link-time optimisation if it also makes the rlib, which
 * only the fuzzers need. That and the wider inlining save 2 to 3% of a request's CPU.
 */
const OPTIMISED = ['--release', '--lib', '--crate-type', 'cdylib', '--', '-Cllvm-args=-inline-threshold=525']

function requireRust() {
  const { stdout } = spawnSync('cargo', ['--version'], { encoding: 'utf8' })
  const [, major, minor] = (/(\d+)\.(\d+)/.exec(stdout ?? '') ?? []).map(Number)
  if (major > MINIMUM_RUST[0] || minor >= MINIMUM_RUST[1]) return
  const found = major ? `this is ${major}.${minor}` : '`cargo` was not found'
  console.error(`Building unode-rs needs Rust ${MINIMUM_RUST.join('.')} or later, and ${found}.`)
  console.error('Install it from https://rustup.rs and try again.')
  process.exit(1)
}

/**
 * Where cargo leaves the addon.
 * @param {string} folder inside cargo's target folder
 * @param {string} [system]
 */
const libraryIn = (folder, system = process.platform) =>
  path.resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', folder, LIBRARIES[system] ?? 'libunode_rs.so')

/** @param {{ debug?: boolean }} [options] */
function build({ debug = false } = {}) {
  requireRust()
  run('cargo', debug ? ['build', '--locked'] : ['rustc', '--locked', ...OPTIMISED])
  const addon = path.join(root, 'lib/native/unode-rs.node')
  // A new file, because writing into one that a process has mapped would crash that process.
  fs.rmSync(addon, { force: true })
  fs.copyFileSync(libraryIn(debug ? 'debug' : 'release'), addon)
}

if (require.main === module) build({ debug: process.argv.includes('--debug') })

module.exports = { OPTIMISED, build, libraryIn, requireRust }

'use strict'
// Builds the release addon of one platform, natively or across.

const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { currentPlatform } = require('../../lib/native/platform')
const { OPTIMISED, libraryIn } = require('../build')
const { outputOf, run } = require('../run')

const OLDEST_GLIBC = '2.17'

/** @type {Record<string, string>} */
const TRIPLES = {
  'linux-x64-gnu': 'x86_64-unknown-linux-gnu',
  'linux-x64-musl': 'x86_64-unknown-linux-musl',
  'linux-arm64-gnu': 'aarch64-unknown-linux-gnu',
  'linux-arm64-musl': 'aarch64-unknown-linux-musl',
  'darwin-x64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'win32-x64-msvc': 'x86_64-pc-windows-msvc',
}

/** @param {string} folder of the toolchain's lib/rustlib */
const toolchainHas = (folder) =>
  fs.existsSync(path.join(outputOf('rustc', ['--print', 'sysroot']).trim(), 'lib/rustlib', folder))

/**
 * How this machine builds a platform, or else what it lacks.
 * @param {string} platform
 * @returns {{ zig?: boolean, buildStd?: boolean, lacks?: string }}
 */
function routeTo(platform) {
  const [system] = platform.split('-')
  if (system === 'win32' && process.platform !== 'win32') return { lacks: "Windows, for Microsoft's SDK" }
  const buildStd = !toolchainHas(TRIPLES[platform])
  if (buildStd && !(platform.endsWith('musl') && toolchainHas('src'))) {
    return { lacks: `\`rustup target add ${TRIPLES[platform]}\`` }
  }
  if (system === process.platform && system !== 'linux') return {}
  if (spawnSync('cargo-zigbuild', ['--version']).status === 0) return { zig: true, buildStd }
  return platform === currentPlatform() ? {} : { lacks: '`pip install cargo-zigbuild`' }
}

/**
 * @param {string} platform
 * @param {string[]} rustflags
 * @param {{ isForThisMachine?: boolean }} [options] it will run nowhere else, so any glibc will do
 * @returns {string} the library's path
 */
function buildFor(platform, rustflags, { isForThisMachine = false } = {}) {
  const triple = TRIPLES[platform]
  const { zig = false, buildStd = false } = isForThisMachine ? {} : routeTo(platform)
  const glibc = platform.endsWith('gnu')
  if (glibc && !zig && !isForThisMachine) {
    console.warn(
      `Without cargo-zigbuild, ${platform} needs this machine's glibc and not ${OLDEST_GLIBC}. Do not publish it.`,
    )
  }
  // Panic messages hold source paths, which should not name the builder's home.
  const flags = [`--remap-path-prefix=${os.homedir()}=~`, ...rustflags]
  const args = [
    ...['rustc', '--locked'],
    ...['--target', glibc && zig ? `${triple}.${OLDEST_GLIBC}` : triple],
    ...['--config', `target.${triple}.rustflags=${JSON.stringify(flags)}`],
    ...(buildStd ? ['-Zbuild-std'] : []),
    ...OPTIMISED,
  ]
  const unstable = buildStd ? { RUSTC_BOOTSTRAP: '1' } : {}
  run(zig ? 'cargo-zigbuild' : 'cargo', args, {
    env: { ...process.env, ...unstable, CARGO_PROFILE_RELEASE_STRIP: 'symbols' },
  })
  return libraryIn(path.join(triple, 'release'), platform.split('-')[0])
}

module.exports = { TRIPLES, routeTo, buildFor }

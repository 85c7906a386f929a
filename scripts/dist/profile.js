'use strict'
// Profile-guided optimisation: builds an addon that counts its branches, and trains it.

const fs = require('node:fs')
const path = require('node:path')
const { install, outputOf, root, run } = require('../run')
const { TRIPLES, buildFor } = require('./targets')

/**
 * It must come from the toolchain, since the format of a profile changes with LLVM.
 * @param {string} platform
 */
function profileMerger(platform) {
  const tools = path.join(outputOf('rustc', ['--print', 'sysroot']).trim(), 'lib/rustlib', TRIPLES[platform], 'bin')
  return path.join(tools, process.platform === 'win32' ? 'llvm-profdata.exe' : 'llvm-profdata')
}

/**
 * The training has been run only on Linux with glibc, so elsewhere it must be asked for.
 * @param {string} platform this machine's own
 */
const trainsByDefault = (platform) => platform.endsWith('gnu') && fs.existsSync(profileMerger(platform))

/**
 * @param {string} platform this machine's own
 * @param {string[]} rustflags
 * @returns {string} the flag that makes a build use the profile
 */
function trainedFlag(platform, rustflags) {
  const merger = profileMerger(platform)
  if (!fs.existsSync(merger)) throw new Error('Cannot use --pgo: it needs `rustup component add llvm-tools`')
  const folder = path.resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'training')
  const [counts, copy] = [path.join(folder, 'counts'), path.join(folder, 'package')]
  fs.rmSync(folder, { recursive: true, force: true })

  const library = buildFor(platform, [...rustflags, `-Cprofile-generate=${counts}`], { isForThisMachine: true })
  for (const name of ['index.js', 'package.json', 'lib']) {
    fs.cpSync(path.join(root, name), path.join(copy, name), { recursive: true })
  }
  fs.copyFileSync(library, path.join(copy, 'lib/native/unode-rs.node'))
  install()
  run(process.execPath, [path.join(__dirname, 'training.js'), copy])

  // A new name, because cargo builds again for a changed flag and not for a changed file.
  const profile = path.join(folder, `${Date.now()}.profdata`)
  run(merger, ['merge', '--output', profile, counts])
  return `-Cprofile-use=${profile}`
}

module.exports = { trainedFlag, trainsByDefault }

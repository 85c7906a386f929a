'use strict'
// Makes the tarballs that are published. README.md describes the command line.

const path = require('node:path')
const { parseArgs } = require('node:util')
const { PLATFORMS, currentPlatform } = require('../../lib/native/platform')
const { requireRust } = require('../build')
const { root } = require('../run')
const { trainedFlag, trainsByDefault } = require('./profile')
const { packMain, packPlatform } = require('./tarballs')
const { buildFor, routeTo } = require('./targets')

const PACKAGES = ['main', ...PLATFORMS]

function main() {
  const { values, positionals } = parseArgs({
    options: {
      out: { type: 'string' },
      pgo: { type: 'boolean' },
      'no-pgo': { type: 'boolean' },
      rustflag: { type: 'string', multiple: true },
    },
    allowPositionals: true,
  })
  const unknown = positionals.find((name) => !PACKAGES.includes(name))
  if (unknown) throw new Error(`There is no package ${unknown}. There are: ${PACKAGES.join(', ')}`)
  if (values.pgo && values['no-pgo']) throw new Error('Give --pgo or --no-pgo, not both')
  const wanted = positionals.length ? positionals : PACKAGES
  const platforms = wanted.filter((name) => name !== 'main')
  const destination = path.resolve(root, values.out ?? 'dist')

  if (platforms.length) requireRust()
  const blocked = platforms.filter((platform) => routeTo(platform).lacks)
  const reasons = blocked.map((platform) => `Cannot build ${platform}: it needs ${routeTo(platform).lacks}`)
  if (blocked.length && positionals.length) throw new Error(reasons.join('\n'))

  const made = wanted.includes('main') ? [packMain(destination)] : []
  for (const platform of platforms.filter((name) => !blocked.includes(name))) {
    const flags = values.rustflag ?? []
    const trains = platform === currentPlatform() && (values.pgo || (!values['no-pgo'] && trainsByDefault(platform)))
    console.log(`Building ${platform} ${trains ? 'with' : 'without'} profile-guided optimisation`)
    const trained = trains ? [trainedFlag(platform, flags)] : []
    made.push(packPlatform(platform, buildFor(platform, [...flags, ...trained]), destination))
  }
  console.log([...made.map((file) => `Made ${path.relative(process.cwd(), file)}`), ...reasons].join('\n'))
}

try {
  main()
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
}

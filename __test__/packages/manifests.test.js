'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { PLATFORMS } = require('../../lib/native/platform')
const main = require('../../package.json')
const { TRIPLES } = require('../../scripts/dist/targets')
const { root } = require('../support/project')

const textOf = (file) => fs.readFileSync(path.join(root, file), 'utf8')

test('each platform package installs only on its platform, at the version of the main one', () => {
  assert.deepEqual(fs.readdirSync(path.join(root, 'npm')).sort(), PLATFORMS.toSorted())
  for (const platform of PLATFORMS) {
    const { name, version, os, cpu, libc, engines, scripts } = JSON.parse(textOf(`npm/${platform}/package.json`))
    const [system, processor, abi] = platform.split('-')
    assert.deepEqual(
      { name, version, os, cpu, libc, engines, scripts },
      {
        name: `unode-rs-${platform}`,
        version: main.version,
        os: [system],
        cpu: [processor],
        libc: { gnu: ['glibc'], musl: ['musl'] }[abi],
        engines: main.engines,
        scripts: undefined,
      },
    )
  }
})

test('the crate has the version of the package, which the loader demands', () => {
  assert.equal(/^version = "(.*)"/m.exec(textOf('Cargo.toml'))[1], main.version)
})

test('the workflow builds and tests every platform', () => {
  const workflow = textOf('.github/workflows/ci.yml')
  for (const platform of PLATFORMS) {
    assert.ok(workflow.includes(`platform: ${platform}, target: ${TRIPLES[platform]},`), `${platform} is not built`)
    assert.ok(workflow.includes(`platform: ${platform}, runner:`), `${platform} is not tested`)
  }
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { TRIPLES } = require('../../../scripts/dist/targets')
const { QUICK_BUILD, noConda, pathWith, shell, tool } = require('./project')

test('the Rust code type-checks for macOS, without warnings', { skip: noConda }, () => {
  const triple = TRIPLES['darwin-arm64']
  const env = { ...QUICK_BUILD, PATH: pathWith(tool('rust/bin')) }
  const metadata = shell(['cargo', 'metadata', '--locked', '--format-version=1', '--filter-platform', triple], { env })
  // A check links nothing, so cargo is told that the C libraries exist.
  const libraries = JSON.parse(metadata).packages.flatMap(({ links }) => links ?? [])
  const overrides = libraries.flatMap((name) => ['--config', `target.${triple}."${name}".rustc-link-lib=[]`])
  const check = ['cargo', 'check', '--locked', '--release', '--target', triple, '--message-format=json', ...overrides]
  const events = shell(check, { env })
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  assert.deepEqual(
    events.flatMap(({ message }) => message?.rendered ?? []),
    [],
  )
})

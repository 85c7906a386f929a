'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { TRIPLES } = require('../../../scripts/dist/targets')
const { QUICK_BUILD, pathWith, shell, tool } = require('./project')

test('the Rust code type-checks for Windows, without warnings', () => {
  const triple = TRIPLES['win32-x64-msvc']
  const env = { ...QUICK_BUILD, PATH: pathWith(tool('rust/bin')) }
  const metadata = shell(['cargo', 'metadata', '--locked', '--format-version=1', '--filter-platform', triple], { env })
  // Compiling the C libraries needs Microsoft's SDK. A check links nothing, so cargo is told that they exist.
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

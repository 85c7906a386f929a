'use strict'
// The formatters' checks and the linters on all code, and the type checker on the source.

const { install, run } = require('./run')

install()
for (const manifest of ['Cargo.toml', 'fuzz/Cargo.toml']) {
  run('cargo', ['fmt', '--check', '--manifest-path', manifest])
  run('cargo', [
    'clippy',
    '--manifest-path',
    manifest,
    '--target-dir',
    'target',
    '--all-targets',
    '--',
    '-D',
    'warnings',
  ])
}
run('npm', ['exec', '--', 'biome', 'ci', '--error-on-warnings', '.'])
// The example's page runs in a browser, and so has other globals.
for (const project of ['.', 'examples/service/tsconfig.page.json']) run('npm', ['exec', '--', 'tsc', '-p', project])

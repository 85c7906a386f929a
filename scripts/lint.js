'use strict'
// The formatters' checks and the linters on all code, and the type checker on the source.
// The crate must also pass without HTTP/3, and the generated files must be current.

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
run('cargo', ['clippy', '--no-default-features', '--features', 'binding', '--', '-D', 'warnings'])
run(process.execPath, ['scripts/generate/index.js', '--check'])
run('npm', ['exec', '--', 'biome', 'ci', '--error-on-warnings', '.'])
// The example's page runs in a browser, and so has other globals.
for (const project of ['.', 'examples/service/tsconfig.page.json']) run('npm', ['exec', '--', 'tsc', '-p', project])

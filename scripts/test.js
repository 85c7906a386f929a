'use strict'
// Installs, builds, and runs every Rust and JavaScript test that needs only Node and Rust.

const path = require('node:path')
const { build } = require('./build')
const { install, root, run } = require('./run')
const { foldersIn, runTests } = require('./test-files')

install()
build()
run('cargo', ['test', '--locked', '--no-default-features'])
const folders = foldersIn(path.join(root, '__test__')).filter((folder) => path.basename(folder) !== 'interop')
runTests(folders, { concurrency: 2, timeout: 180_000 })

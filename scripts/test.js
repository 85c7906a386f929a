'use strict'
// Installs, builds, and runs every Rust and JavaScript test that needs only Node and Rust.
// With --prebuilt it runs only the JavaScript tests, on the addon that is there. --without=NAME leaves a folder out.

const path = require('node:path')
const { build } = require('./build')
const { install, root, run } = require('./run')
const { foldersIn, runTests } = require('./test-files')

install()
if (!process.argv.includes('--prebuilt')) {
  build()
  run('cargo', ['test', '--locked', '--no-default-features'])
}
/** @param {string} name */
const isWanted = (name) => name !== 'interop' && !process.argv.includes(`--without=${name}`)
const folders = foldersIn(path.join(root, '__test__')).filter((folder) => isWanted(path.basename(folder)))
runTests(folders, { concurrency: 2, timeout: 300_000 })

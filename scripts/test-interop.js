'use strict'
// Runs the tests that need other programs or heavy packages: every folder of __test__/interop/,
// or those named as arguments. `.ci/install/` installs the programs.

const fs = require('node:fs')
const path = require('node:path')
const { build } = require('./build')
const { install, root } = require('./run')
const { foldersIn, runTests } = require('./test-files')

const wanted = process.argv.slice(2)
const folders = foldersIn(path.join(root, '__test__/interop')).filter(
  (folder) => wanted.length === 0 || wanted.includes(path.basename(folder)),
)
if (folders.length === 0) throw new Error(`No interop tests are named ${wanted.join(' or ')}`)

install()
build()
for (const folder of folders) if (fs.existsSync(path.join(folder, 'package.json'))) install(folder)
runTests(folders, { concurrency: 1, timeout: 30 * 60_000 })

'use strict'
// Writes the files of lib/native/ that come from Rust. With --check it writes nothing, and fails if one is stale.

const fs = require('node:fs')
const path = require('node:path')
const { outputOf, root } = require('../run')
const { translateConstants } = require('./constants')
const { declareBinding } = require('./declarations')

const PROTOCOL = 'src/engine/channel/protocol.rs'
const FILES = [
  {
    file: 'lib/native/protocol.js',
    source: PROTOCOL,
    make: () => translateConstants(fs.readFileSync(path.join(root, PROTOCOL), 'utf8')),
  },
  { file: 'lib/native/binding.d.ts', source: 'src/binding/', make: declareBinding },
]

for (const { file, source, make } of FILES) {
  const input = `// Generated from ${source} by \`npm run generate\`. Do not edit.\n${make()}`
  const format = [require.resolve('@biomejs/biome/bin/biome'), 'format', `--stdin-file-path=${file}`]
  const text = outputOf(process.execPath, format, { input, stdio: ['pipe', 'pipe', 'inherit'] })
  if (!process.argv.includes('--check')) {
    fs.writeFileSync(path.join(root, file), text)
  } else if (text !== fs.readFileSync(path.join(root, file), 'utf8')) {
    console.error(`${file} does not match ${source}. Run \`npm run generate\`, and commit the result.`)
    process.exitCode = 1
  }
}

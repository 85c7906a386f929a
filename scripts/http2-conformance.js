'use strict'
// Runs httpwg's cases for RFC 9113 against an App on loopback. The first run builds the tool under target/.

const { spawn } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { root, run } = require('./run')

const FOLDER = path.join(root, 'target/httpwg')
const PROGRAM = path.join(FOLDER, 'bin/httpwg')
/** The tool's own 250 ms is too little on a busy machine. */
const PATIENCE = '2000'

async function main() {
  if (!fs.existsSync(PROGRAM)) run('cargo', ['install', '--locked', '--debug', '--root', FOLDER, 'httpwg-cli@0.2.5'])
  const { App } = require('unode-rs')
  // The cases expect a server that reads a request to its end before it answers.
  const app = new App({ http2: 'cleartext' }).all('/*', (req) => req.bytes().then(() => 'The request was read.'))
  const { host, port } = await app.listen({ port: 0, host: '127.0.0.1' })
  const args = ['--address', `${host}:${port}`, '--frame-timeout', PATIENCE, '--connect-timeout', PATIENCE]
  spawn(PROGRAM, [...args, ...process.argv.slice(2)], { stdio: 'inherit' }).on('exit', (status) => {
    process.exitCode = status ?? 1
    app.close({ timeout: 0 })
  })
}

main()

'use strict'
// Runs httpwg's cases for RFC 9113 against an App on loopback. The first run builds the tool under target/.
//
// These 14 fail in the h2 crate, before the engine sees a frame:
//   6  A SETTINGS (2 cases), PING, PRIORITY, RST_STREAM or WINDOW_UPDATE frame of the wrong length gets PROTOCOL_ERROR,
//      not FRAME_SIZE_ERROR.
//   3  HEADERS on a stream that the client has ended or reset gets PROTOCOL_ERROR, not STREAM_CLOSED.
//   2  An initial window that is too large gets PROTOCOL_ERROR, not FLOW_CONTROL_ERROR.
//   1  A damaged header block gets PROTOCOL_ERROR, not COMPRESSION_ERROR.
//   1  A pseudo-header among a request's trailers is ignored, where the stream should be reset.
//   1  A client's GOAWAY with an unknown code ends the connection, where the case expects a PING to be answered still.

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

'use strict'
// Serves through one entry, with a handlerTimeout. /block holds the thread until a byte comes on stdin.

const { readFileSync, readSync } = require('node:fs')
const entries = require('../../support/contract/entries')
const { given, tell } = require('../../support/program')

function handle({ url, signal }) {
  const name = url.split('/').pop()
  signal.addEventListener('abort', () => tell('aborted', { name }))
  tell('ran', { name })
  if (name === 'block') readSync(0, Buffer.alloc(1))
  return { body: name }
}

const { entry, files, engine } = given()
const secure = files && { pem: { key: readFileSync(files.keyFile), cert: readFileSync(files.certFile) }, files }
entries[entry]({ secure, handle, folder: __dirname, engine }).then(({ port }) => tell('listening', { port }))

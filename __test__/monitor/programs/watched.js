'use strict'
// An App with a monitor. A thread that is told to hold blocks until the file `release` exists.

const { existsSync } = require('node:fs')
const { threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { given, tell } = require('../../support/program')

const { release, holdsWorkers, ...options } = given()

function hold() {
  tell('holding')
  while (!existsSync(release)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
  return 'released'
}

const logger = { error: ({ code, cause }) => tell('logged', { code, cause: cause?.code }) }
const app = new App({ ...options, logger, shutdown: true })
  .get('/', () => ({ thread: threadId }))
  .get('/hold', hold)
  .collectMetrics(() => `# TYPE own gauge\nown ${threadId}\n`)

if (holdsWorkers && !app.isPrimary) hold()
app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))
if (app.isPrimary) tell('monitoring', app.monitorAddress())

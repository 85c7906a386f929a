'use strict'
// An App with a cache, whose threads can be blocked. `given()` holds its options.

const { threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { SHARED, stale } = require('../../support/cache')
const { given, tell } = require('../../support/program')

const app = new App({ cache: true, ...given() })
const page = (headers) => (_req, res) => {
  for (const [name, value] of Object.entries(headers)) res.header(name, value)
  return `${threadId} ${process.hrtime.bigint()}`
}

app.get('/', () => ({ thread: threadId }))
app.get('/page', page(SHARED))
app.get('/stale', page(stale('stale-if-error=600')))
app.get('/purge', () => app.purge({ path: '/page' }) ?? 'purged')
app.get('/block', () => {
  tell('blocking')
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
})
app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

'use strict'
// Two threads over TLS. Whichever is asked to renews the certificate.

const { threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { given, tell } = require('../../support/program')

const app = new App({ threads: 2, tls: given().tls })
app.get('/', () => ({ thread: threadId })).post('/', async (req) => app.setSecureContext(await req.body()) ?? 'renewed')
app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port }))

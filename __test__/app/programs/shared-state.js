'use strict'
// An App on three threads, with a rate limit and a stream of a topic.

const { threadId } = require('node:worker_threads')
const { App, rateLimit } = require('unode-rs')
const { tell } = require('../../support/program')

const app = new App({ threads: 3, logger: { error: () => {} } })
const terms = { limit: 7, window: 600_000 }
if (app.isPrimary) new App().use(rateLimit(terms))

app.get('/limited', rateLimit(terms), () => ({ thread: threadId }))
app.get('/events', (_req, res) => void res.sse().subscribe('news').comment(`thread ${threadId}`))
app.get('/count', () => app.numSubscribers('news'))
app.post('/publish', async (req) => app.publish('news', await req.text()))
app.post('/die', () => (app.isPrimary ? false : process.exit(1)))
app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

'use strict'
// An instance whose sockets and event streams subscribe to one topic.

const { App, rateLimit } = require('unode-rs')
const { redisBroker } = require('unode-rs/redis')
const { given, tell } = require('../../support/program')

const { name, threads, ...redis } = given()
const logger = { error: ({ code, message }) => tell('logged', { code, message }) }
const app = new App({ threads, logger, broker: redisBroker(redis), shutdown: true })
const byUser = rateLimit({ limit: 5, window: 600_000, key: (req) => req.params.user })

app.websocket('/', { open: (ws) => ws.subscribe('news'), message: (ws, ...message) => ws.publish('news', ...message) })
app.get('/events', (_req, res) => void res.sse().subscribe('news').comment('subscribed'))
app.get('/limited/:user', byUser, (req) => req.method)
app.post('/publish/:count/:size', (req) => {
  const { count, size } = req.params
  for (let index = 0; index < count; index++) app.publish('news', `${name} ${index}`.padEnd(size))
  return name
})
app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

'use strict'
// One instance of a chat room. Any number of them, on one Redis, share its messages and its rate limit.

const { App, rateLimit } = require('unode-rs')
const { redisBroker } = require('unode-rs/redis')

const { PORT = 3000, MONITOR_PORT = 9464, REDIS_URL = 'redis://127.0.0.1:6379' } = process.env

const app = new App({
  broker: redisBroker({ url: REDIS_URL, prefix: 'chat' }),
  monitor: { port: Number(MONITOR_PORT) },
  shutdown: true,
})

app.get('/messages', (_req, res) => {
  res.sse().subscribe('room')
})

app.post('/messages', rateLimit({ limit: 5, window: 10_000 }), async (req, res) => {
  app.publish('room', await req.text())
  res.status(202).end()
})

app.listen({ port: Number(PORT), host: '127.0.0.1' }, ({ url }) => {
  console.log(`Listening on ${url}, with metrics at ${app.monitorAddress()?.url}/metrics`)
})

'use strict'
// An instance on Redis, which publishes on request, and whose sockets subscribe.

const { App } = require('unode-rs')
const { redisBroker } = require('unode-rs/redis')
const { port, host } = require('./work')

const app = new App({ broker: redisBroker({ url: String(process.env.REDIS_URL) }) })
app.websocket('/', { maxBackpressure: 64 * 1024 * 1024, open: (ws) => ws.subscribe('news') })
app.post('/publish/:count/:size/:perTurn', async (req) => {
  const [count, size, perTurn] = Object.values(req.params).map(Number)
  for (let sent = 1; sent <= count; sent++) {
    if (!app.publish('news', String(sent).padEnd(size))) throw new Error('a publication was dropped')
    if (sent % perTurn === 0) await new Promise(setImmediate)
  }
  return 'published'
})
app.listen({ port, host })

'use strict'

const { App } = require('unode-rs')
const client = require('./client')

/** Serves an App on loopback until the test ends. `logged` collects what it reports. */
async function serveApp(t, setUp, options) {
  const logged = []
  const app = new App({ logger: { error: (error) => logged.push(error) }, ...options })
  setUp(app)
  const { port, url } = await app.listen({ port: 0, host: '127.0.0.1' })
  t.after(() => app.close({ timeout: 0 }))
  return { app, port, url, logged, ask: (...args) => client.ask(port, ...args), connect: () => client.connect(t, port) }
}

module.exports = { serveApp }

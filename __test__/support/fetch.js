'use strict'

const { serve } = require('unode-rs/fetch')
const client = require('./client')

/** Serves a fetch handler on loopback until the test ends. `logged` collects what it reports. */
async function serveFetch(t, fetch, options) {
  const logged = []
  const log = { error: (error) => logged.push(error) }
  const server = serve({ fetch, bind: '127.0.0.1', log, timeout: 0, signals: [], handleUncaught: false, ...options })
  t.after(() => server.close())
  const { port, url } = await server.listen()
  const ask = (...args) => client.ask(port, ...args)
  return { server, port, url, logged, ask, connect: () => client.connect(t, port) }
}

module.exports = { serveFetch }

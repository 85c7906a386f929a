'use strict'
// Reaching each thread of a server whose `/` answers `{ thread }`.

const http = require('node:http')
const { ask, until } = require('./client')

const SERVICE = require.resolve('./service')

/** One keep-alive connection, with the `thread` that serves it. */
async function openLine(t, port) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
  t.after(() => agent.destroy())
  const line = { ask: (text, options) => ask(port, text, { agent, ...options }), agent }
  // A worker may die under this very request.
  const reply = await until(() => line.ask('GET /').then((answer) => answer.status !== 503 && answer))
  return Object.assign(line, reply.json())
}

/** A connection that a worker serves. */
async function lineToWorker(t, port) {
  for (let tries = 0; tries < 8; tries++) {
    const line = await openLine(t, port)
    if (line.thread !== 0) return line
  }
  throw new Error('no worker answered')
}

/** How many of `count` new connections each thread got, by thread id. */
async function tally(port, count) {
  const counts = {}
  for (let index = 0; index < count; index++) {
    const { thread } = (await ask(port, 'GET /')).json()
    counts[thread] = (counts[thread] ?? 0) + 1
  }
  return counts
}

module.exports = { SERVICE, openLine, lineToWorker, tally }

'use strict'
// Two cluster workers on `given().at`, a port or a path. Each answers with its number and the engine's count.

const cluster = require('node:cluster')
const http = require('unode-rs/http')
const { given, tell } = require('../../support/program')

const { at, policy = cluster.SCHED_RR } = given()
if (cluster.isPrimary) {
  cluster.schedulingPolicy = policy
  cluster.fork().once('listening', (first) => {
    cluster.fork().once('listening', ({ port }) => tell('listening', { port, isOnePort: port === first.port }))
  })
  process.stdin.resume().on('end', () => cluster.disconnect())
} else {
  const server = http.createServer((_, res) => res.end(`${cluster.worker.id} of ${server.stats().inFlight}`))
  server.on('close', () => tell('closed')).on('error', ({ code }) => tell('failed', { code }))
  server.listen(typeof at === 'string' ? { path: at } : { port: at, host: '127.0.0.1' })
}

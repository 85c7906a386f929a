'use strict'
// Two cluster workers on `given().at`, a port or a path. The second takes the port that the first got.

const cluster = require('node:cluster')
const http = require('unode-rs/http')
const { given, tell } = require('../../support/program')

const { at } = given()
if (cluster.isPrimary) {
  cluster.fork().once('listening', ({ port }) => {
    const GIVEN = JSON.stringify({ at: at || port })
    cluster.fork({ GIVEN }).once('listening', () => tell('listening', { port }))
  })
  process.stdin.resume().on('end', () => cluster.disconnect())
} else {
  const server = http.createServer((_, res) => res.end(`${cluster.worker.id}`)).on('close', () => tell('closed'))
  server.listen(typeof at === 'string' ? { path: at } : { port: at, host: '127.0.0.1' })
}

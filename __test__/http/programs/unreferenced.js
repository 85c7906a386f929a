'use strict'
// A server that only its input keeps alive, until a request comes. Nothing that is referenced brings the reply.

const http = require('unode-rs/http')
const { tell } = require('../../support/program')

const server = http.createServer((_, res) => {
  process.stdin.destroy()
  setTimeout(() => res.end('late'), 100).unref()
})
process.stdin.resume()
server.listen(0, '127.0.0.1', () => tell('listening', server.address())).unref()

'use strict'
// A handler that keeps its thread busy for COST milliseconds, on Fastify or on an App with a DEADLINE.

const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const { PEER, COST, DEADLINE } = process.env

function work() {
  const end = performance.now() + Number(COST)
  while (performance.now() < end);
  return greeting()
}

const app = PEER ? peer(PEER)() : new (require('unode-rs').App)({ handlerTimeout: Number(DEADLINE) })
// Clients that connect while the thread is busy would overflow Node's default.
app.get('/', work).listen({ port, host, backlog: 4096 })

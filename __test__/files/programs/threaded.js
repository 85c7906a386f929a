'use strict'

const { threadId } = require('node:worker_threads')
const { App, fixed, serveStatic } = require('unode-rs')
const { given, tell } = require('../../support/program')

new App({ threads: 2 })
  .use('/marked', (_req, res, next) => {
    res.header('x-thread', threadId)
    next()
  })
  .get('/health', fixed('ok'))
  .get('/*', serveStatic(given().folder))
  .listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port }))

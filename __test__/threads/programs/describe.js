'use strict'

const { threadId } = require('node:worker_threads')
const { tell } = require('../../support/program')

/** Has `app` answer with how its thread was started, and listens. */
exports.describeStart = (app, facts) =>
  app
    .get('/', () => ({ thread: threadId, argv: process.argv, ...facts }))
    .listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

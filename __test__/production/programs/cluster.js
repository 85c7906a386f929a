'use strict'
// Two cluster workers of the service on one port, which are disconnected when the input ends.

const cluster = require('node:cluster')
const { tell } = require('../../support/program')
const { SERVICE } = require('../../support/threads')

cluster.setupPrimary({ exec: SERVICE })
cluster.fork().once('listening', ({ port }) => {
  cluster.fork({ GIVEN: JSON.stringify({ port, threads: 2 }) }).once('listening', (address) => tell('ready', address))
})
process.stdin.resume().on('end', () => cluster.disconnect())

'use strict'
// A fetch server as a program, with the options that its test gives.

const { threadId } = require('node:worker_threads')
const { format } = require('node:util')
const { serve } = require('unode-rs/fetch')
const { sleep } = require('./client')
const { given, tell } = require('./program')

const log = {
  info: (...args) => tell('info', { line: format(...args) }),
  error: ({ code, message }) => tell('error', { code, message }),
}

async function fetch(request) {
  const path = new URL(request.url).pathname
  if (path === '/throw') setImmediate(() => JSON.parse('thrown'))
  if (path === '/reject') Promise.reject(new Error('rejected'))
  if (path === '/held') {
    tell('held')
    await request.text()
  }
  return Response.json({ thread: threadId })
}

const shutdown = [() => sleep(20).then(() => tell('hook', { number: 1 })), () => tell('hook', { number: 2 })]
serve({ fetch, bind: '127.0.0.1', log, shutdown, ...given() }, ({ port }) => tell('listening', { port }))
process.stdin.on('data', () => tell('alive'))

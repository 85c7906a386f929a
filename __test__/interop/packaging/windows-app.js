'use strict'
// The program of windows.test.js. It is copied into a project, and runs there.

const { resolve, toNamespacedPath } = require('node:path')
const { threadId } = require('node:worker_threads')
const { App, serveStatic } = require('unode-rs')
const express = require('unode-rs/express')

const tell = (event, facts) => console.log(JSON.stringify({ event, ...facts }))
const anyPort = { port: 0, host: '127.0.0.1' }

new App({ threads: 2, tls: JSON.parse(process.env.GIVEN), shutdown: true })
  .get('/thread', () => ({ platform: process.platform, threadId }))
  .get('/files/*', serveStatic('public', { normalize: '/files' }))
  .get('/verbatim/*', serveStatic(toNamespacedPath(resolve('public')), { normalize: '/verbatim' }))
  .websocket('/echo', { message: (ws, message, isBinary) => ws.send(message, isBinary) })
  .listen(anyPort, ({ port }) => tell('listening', { port }))

if (threadId === 0) {
  express()
    .use(express.static('public'))
    .listen(anyPort, function () {
      tell('express', this.address())
    })

  const path = '\\\\.\\pipe\\unode-rs-test'
  new App().listen({ path }).catch(({ code }) => tell('pipe refused', { code }))
}

'use strict'
// Three threads with one topic. Each socket is told its thread, and obeys `crash`, `count` or publishes.

const { threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { tell } = require('../../support/program')

const app = new App({ threads: 3, ioThreads: 2, shutdown: true, logger: { error() {} } })
app.websocket('/', {
  open(ws) {
    ws.subscribe('room')
    ws.send(String(threadId))
  },
  message(ws, data) {
    const text = Buffer.from(data).toString()
    if (text === 'crash') setImmediate(() => process.exit(1))
    else if (text === 'count') ws.send(`${app.numSubscribers('room')} subscribers`)
    else app.publish('room', text)
  },
  close: (_ws, code) => tell('closed', { code }),
})
app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port }))

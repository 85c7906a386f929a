'use strict'
// Blocks its thread on demand, until a byte comes on standard input.

const { readSync } = require('node:fs')
const net = require('node:net')
const { once } = require('node:events')
const { setTimeout: sleep } = require('node:timers/promises')
const { App, fixed, serveStatic } = require('unode-rs')
const { given, tell } = require('../../support/program')

function block() {
  tell('blocked')
  readSync(0, Buffer.alloc(1))
}

/** Needs timers, another socket and promises, each many times. */
async function doOtherWork() {
  const echo = net.createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1')
  await once(echo, 'listening')
  const client = net.connect(echo.address().port, '127.0.0.1')
  for (let count = 0; count < 20; count++) {
    client.write('x')
    await Promise.all([once(client, 'data'), sleep(1)])
  }
  tell('worked')
}

const app = new App(given())
  .get('/', () => 'hello')
  .get('/fixed', fixed('fixed'))
  .get('/files/*', serveStatic(__dirname, { normalize: '/files' }))
  .get('/turns', () => app.stats().turns)
  .get('/block', () => block() ?? 'unblocked')
  .get('/block-later', () => setTimeout(block, 100) && 'soon')
  .get('/reply-then-block', (_req, res) => {
    setTimeout(() => {
      res.send('ended')
      block()
    }, 100)
  })
  .get('/write-then-block', (_req, res) => {
    res.write('written')
    block()
    res.end()
  })
  .get('/work', () => void doOtherWork() ?? 'working')
  .post('/unread', () => void tell('unread'))

app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

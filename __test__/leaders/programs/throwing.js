'use strict'

const { createServer } = require('unode-rs/http')
const { tell } = require('../../support/program')

process.on('uncaughtException', ({ message }) => tell('uncaught', { message }))

const server = createServer((req, res) => {
  const fail = () => {
    throw new Error(req.url)
  }
  Promise.resolve().then(() => res.end(req.url))
  if (req.url.startsWith('/at-once')) fail()
  if (req.url.startsWith('/in-a-tick')) process.nextTick(fail)
})
server.listen(0, '127.0.0.1', () => tell('listening', server.address()))

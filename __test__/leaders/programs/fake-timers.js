'use strict'
// Its timers are fake before the package loads. Standard input keeps it alive.

require('node:test').mock.timers.enable()
process.stdin.resume()

const { App } = require('unode-rs')
const { tell } = require('../../support/program')

new App({ inlineIo: false })
  .get('/', () => 'hello')
  .listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

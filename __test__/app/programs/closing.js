'use strict'

const { setTimeout: sleep } = require('node:timers/promises')
const { App } = require('unode-rs')
const { given, tell } = require('../../support/program')

const app = new App({ threads: 2, shutdown: { hooks: () => tell('shutdown hook') } })
  .get('/close', () => {
    if (app.isPrimary === given().fromPrimary) app.close()
    return app.isPrimary
  })
  .onClose(() => sleep(given().takes).then(() => tell('close hook')))
app.listen({ port: 0, host: '127.0.0.1' }, (address) => tell('listening', address))

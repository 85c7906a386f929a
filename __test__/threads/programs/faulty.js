'use strict'
// Its workers go wrong in the way that `given().fault` names.

const { App } = require('unode-rs')
const { given, tell } = require('../../support/program')

const { fault, ...options } = given()
const app = new App({ threads: 3, ...options }).get('/', () => 'ok')

const FAULTS = {
  ends: () => {},
  idles: () => setInterval(() => {}, 1000),
  exits: () => process.exit(7),
  throws: () => JSON.parse('{'),
  throwsLater: () => app.listen(0) && JSON.parse('{'),
  adds: () => app.post('/extra', () => 'ok').listen(0),
}

if (app.isPrimary)
  app
    .listen(0, () => tell('listening'))
    .catch(({ code, message, cause }) => tell('failed', { code, message, cause: cause?.name }))
else FAULTS[fault]()

'use strict'
// The folder in FILES through uNode's API, on unode-rs or on the peer that PEER names.

const { peer } = require('../harness/peer')
const { port, host } = require('./work')

const { PEER, FILES, MIDDLEWARE, COMPRESSION } = process.env
const { App, serveStatic } = PEER ? peer(PEER) : require('unode-rs')

const app = new App(COMPRESSION ? { compression: true } : {})
if (MIDDLEWARE) app.use((_req, _res, next) => next())
app.get('/static/*', serveStatic(FILES)).listen(PEER ? port : { port, host }, () => {})

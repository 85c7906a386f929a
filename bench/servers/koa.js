'use strict'

const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const Koa = peer('koa')
const router = new (peer('@koa/router').Router)().get('/', (context) => {
  context.body = greeting()
})
new Koa().use(router.routes()).listen(port, host)

'use strict'
// A reply that a shared cache may keep, with the engine's cache if CACHE is set.

const { App } = require('unode-rs')
const { port, host, invoice } = require('./work')

new App({ cache: Boolean(process.env.CACHE) })
  .get('/invoice', (req, res) => {
    res.header('cache-control', 's-maxage=600').header('vary', 'X-Customer')
    return invoice(req.getHeader('x-customer'))
  })
  .listen({ port, host })

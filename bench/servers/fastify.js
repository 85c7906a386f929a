'use strict'

const { peer } = require('../harness/peer')
const { port, host, greeting, invoice } = require('./work')

peer('fastify')()
  .get('/', () => greeting())
  .get('/shops/:shop/orders/:order', ({ params, query }) => ({ ...params, view: query.view }))
  .post('/echo', ({ body }) => body)
  .get('/invoice', ({ headers }) => invoice(headers['x-customer']))
  .listen({ port, host })

'use strict'

const { compareEach } = require('../harness/compare')
const { app, bun, fastify, uws } = require('../servers')
const { invoice } = require('../servers/work')

const order = { customer: 'c-1042', articles: [17, 4, 230], express: true, remark: 'Leave it at the back door' }

module.exports = {
  title: 'JSON APIs',
  position: 3,
  run: () =>
    compareEach({ servers: [app, uws, bun, fastify] }, [
      {
        title: 'Two path parameters and a query',
        request: { path: '/shops/north/orders/731?view=short' },
        answer: { body: { shop: 'north', order: '731', view: 'short' } },
      },
      {
        title: 'A small JSON body, parsed and sent back',
        request: {
          path: '/echo',
          method: 'POST',
          headers: { 'Content-Type': 'application/json' },
          body: JSON.stringify(order),
        },
        answer: { body: order },
      },
      {
        title: 'A header read and 50 rows built',
        request: { path: '/invoice', headers: { 'X-Customer': order.customer } },
        answer: { body: invoice(order.customer) },
      },
    ]),
}

'use strict'
// An App on two threads, each with prom-client's metrics.

const { Counter, Histogram, collectDefaultMetrics, register } = require('prom-client')
const { App } = require('../../..')
const { given, tell } = require('../../support/program')

if (given().hasDefaults) collectDefaultMetrics()
const orders = new Counter({ name: 'orders_total', help: 'Orders, by "shop" \\ branch', labelNames: ['shop'] })
const sizes = new Histogram({ name: 'order_size_bytes', help: 'Sizes of orders', buckets: [1, 10] })

const app = new App({ threads: 2, monitor: { port: 0 } }).collectMetrics(() => register.metrics())
app.get('/shops/:shop', (req) => {
  orders.inc({ shop: req.params.shop })
  sizes.observe(5)
  return 'ordered'
})
app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) =>
  tell('listening', { port, monitor: app.monitorAddress().port }),
)

'use strict'
// uNode's API, on unode-rs or on the peer that PEER names.

const { peer } = require('../harness/peer')
const { port, host, greeting, invoice, download } = require('./work')

const { PEER, THREADS = 1, ROUTES = 0 } = process.env
const { App } = PEER ? peer(PEER) : require('unode-rs')

const app = new App({ threads: Number(THREADS) })
  .get('/', () => greeting())
  .get('/shops/:shop/orders/:order', (req) => ({ ...req.params, view: req.getQueryParams().view }))
  .post('/echo', async (req) => await req.body())
  .get('/invoice', (req) => invoice(req.getHeader('x-customer')))
  .get('/download', () => download())
  .post('/upload', async (req) => {
    let length = 0
    for await (const piece of req.stream()) length += piece.length
    return String(length)
  })
  .get('/benchmark', () => greeting())
  .get('/benchmark2/profile/:user/post/:post', (req) => `${req.params.user} wrote ${req.params.post}`)

for (let index = 0; index < Number(ROUTES); index++) app.get(`/section${index}/:item`, (req) => req.params.item)

app.listen(PEER ? port : { port, host }, () => {})

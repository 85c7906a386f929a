'use strict'

const { peer } = require('../harness/peer')
const { port, host, greeting, invoice, download } = require('./work')

const sendText = (res, text) => res.writeHeader('Content-Type', 'text/plain; charset=utf-8').end(text)
const sendJson = (res, value) => res.writeHeader('Content-Type', 'application/json').end(JSON.stringify(value))
/** uWebSockets.js refuses a later reply without a handler for aborts. */
const readBody = (res, onPiece) => res.onAborted(() => {}).onData(onPiece)

peer('uWebSockets.js')
  .App()
  .get('/', (res) => sendText(res, greeting()))
  .get('/shops/:shop/orders/:order', (res, req) => {
    sendJson(res, { shop: req.getParameter(0), order: req.getParameter(1), view: req.getQuery('view') })
  })
  .post('/echo', (res) => {
    let earlier
    readBody(res, (piece, last) => {
      const bytes = earlier ? Buffer.concat([earlier, Buffer.from(piece)]) : Buffer.from(piece)
      if (last) sendJson(res, JSON.parse(bytes.toString()))
      else earlier = Buffer.from(bytes)
    })
  })
  .get('/invoice', (res, req) => sendJson(res, invoice(req.getHeader('x-customer'))))
  .get('/download', (res) => {
    // tryEnd sends from our buffer, where end would copy whatever the socket does not take at once.
    const bytes = download()
    const sendFrom = (offset) => res.tryEnd(bytes.subarray(offset), bytes.length)[0]
    if (!sendFrom(0)) res.onAborted(() => {}).onWritable(sendFrom)
  })
  .post('/upload', (res) => {
    let length = 0
    readBody(res, (piece, last) => {
      length += piece.byteLength
      if (last) sendText(res, String(length))
    })
  })
  .listen(host, port, () => {})

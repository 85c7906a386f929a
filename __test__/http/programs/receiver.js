'use strict'
// Serves the socket or the server that its parent sends. The message holds the bytes that the parent has read.

const http = require('node:http')

const server = http.createServer((_, res) => res.end('from the child'))
process.on('message', (message, handle) => {
  if (message === 'server') server.listen(handle)
  else {
    server.emit('connection', handle)
    if (message) handle.emit('data', Buffer.from(message))
  }
  process.send('taken')
})
process.send('ready')

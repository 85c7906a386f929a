'use strict'
// `/echo` sends each message back, and `/room` sends it to everyone there. PEER names another server than ours.

const { peer } = require('../harness/peer')
const { port, host } = require('./work')

/** unode-rs and uWebSockets.js take the same behaviours. */
const echo = { message: (ws, message, isBinary) => ws.send(message, isBinary) }
const roomOf = (app) => ({
  open: (ws) => ws.subscribe('room'),
  message: (_ws, message, isBinary) => app.publish('room', message, isBinary),
})

if (process.env.PEER === 'ws') {
  const room = new Set()
  ;new (peer('ws').WebSocketServer)({ port, host, backlog: 4096 }).on('connection', (ws, { url }) => {
    ws.on('error', () => {})
    if (url === '/echo') return ws.on('message', (message, binary) => ws.send(message, { binary }))
    room.add(ws)
    ws.on('close', () => room.delete(ws))
    return ws.on('message', (message, binary) => {
      for (const member of room) member.send(message, { binary })
    })
  })
} else if (process.env.PEER) {
  const app = peer(process.env.PEER).App()
  app.ws('/echo', echo).ws('/room', roomOf(app))
  app.listen(host, port, () => {})
} else {
  const app = new (require('unode-rs').App)()
  app.websocket('/echo', echo).websocket('/room', roomOf(app))
  app.listen({ port, host })
}

'use strict'
// Two threads that echo upgrades and finish no reply. Any input closes all connections.

const http = require('unode-rs/http')
const { tell } = require('../../support/program')

const server = http.createServer({ engine: { threads: 2 } }, (_, res) => res.write('waiting'))
server.on('upgrade', (_, socket) => socket.pipe(socket).write('>'))
server.listen(0, '127.0.0.1', () => {
  process.stdin.on('data', () => server.closeAllConnections())
  tell('listening', server.address())
})

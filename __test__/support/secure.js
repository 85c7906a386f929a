'use strict'
// Clients over TLS, which trust the tests' authority.

const { once } = require('node:events')
const https = require('node:https')
const tls = require('node:tls')
const { ca } = require('./certificates')
const { Wire, ask } = require('./client')

/** As `ask`. Options of node:tls, such as a client's `key` and `cert`, go beside `headers`. */
const askSecurely = (port, line, options) =>
  ask(port, line, { protocol: 'https:', agent: new https.Agent({ ca, ...options }), ...options })

/** As `connect`, once the handshake is over. */
async function connectSecurely(t, port, options) {
  const wire = new Wire(tls.connect({ port, host: '127.0.0.1', ca, ...options }))
  t.after(() => wire.socket.destroy())
  await once(wire.socket, 'secureConnect')
  return wire
}

module.exports = { askSecurely, connectSecurely }

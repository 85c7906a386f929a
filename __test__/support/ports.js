'use strict'

const { once } = require('node:events')
const net = require('node:net')

/** For another program, which cannot be asked to take any port and say which. */
async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

module.exports = { freePort }

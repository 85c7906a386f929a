'use strict'
// A preload that moves a program's servers to free ports on loopback, and tells the test of each.

const { Server } = require('../../lib/core/server')
const { tell } = require('./program')

const { listen } = Server.prototype
Server.prototype.listen = async function (endpoint) {
  if (this.settings.monitor) this.settings.monitor = { ...this.settings.monitor, port: 0, host: '127.0.0.1' }
  const address = await listen.call(this, { ...endpoint, path: undefined, port: 0, host: '127.0.0.1' })
  if (this.isPrimary) tell('listening', address)
  return address
}

'use strict'
// `SNICallback` as node:https calls it, and the clients whose name or context only Node can serve.

const net = require('node:net')
const { kConnections, kServer } = require('../core/node-internals')
const { isContext } = require('../core/tls/secure-contexts')
const { nextTick } = require('../core/timers')
const { nodeError } = require('./node-error')
const { standIn } = require('./refusal')
const { needsEngine, stepAside } = require('./step-aside')

/**
 * @param {import('./server-state').ServerState} state
 * @param {import('../core/tls/name-lookup').NameLookup} lookup
 */
function answerServerName(state, lookup) {
  const { server } = state
  const socket = Object.assign(standIn(state, lookup.facts), { servername: lookup.name })
  /** @param {unknown} error */
  const fail = (error) => {
    lookup.refuse()
    nextTick(() => server.emit('tlsClientError', error, socket.destroy()))
  }
  lookup.call(socket, (error, context, isThrown) => {
    if (error || isThrown) return fail(error)
    if (socket.destroyed) return lookup.refuse()
    if (context && !isContext(context) && lookup.followsNode) {
      return fail(new TypeError('Invalid SNI context'))
    }
    const obstacle = lookup.serve(
      context,
      needsEngine(server) ? undefined : ({ message }) => stepAside(server, message),
    )
    if (obstacle && needsEngine(server)) fail(obstacle)
    else if (obstacle) lookup.release()
  })
}

/**
 * Has Node make the handshake, as if it had accepted the client. Its own context is always up to date.
 * @param {import('./server-state').ServerState} state
 * @param {number} descriptor
 * @param {Buffer} input
 */
function leaveToNode(state, descriptor, input) {
  const { server } = state
  const socket = new net.Socket({ fd: descriptor, allowHalfOpen: server.allowHalfOpen, readable: true, writable: true })
  // Node would pass over the options that only the engine has.
  if (needsEngine(server)) {
    const error = nodeError('ERR_SSL_HANDSHAKE_FAILURE', 'TLS handshake failed: the server name is no host name')
    return void server.emit('tlsClientError', error, socket.destroy())
  }
  // The engine has stopped counting it, and would let in any number of its kind.
  if (state.isFull()) {
    const { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily } = socket
    socket.destroy()
    return void server.emit('drop', { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily })
  }
  Object.assign(socket, { server, [kServer]: server })
  server[kConnections]++
  socket.unshift(input)
  server.emit('connection', socket)
}

module.exports = { answerServerName, leaveToNode }

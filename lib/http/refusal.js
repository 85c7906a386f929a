'use strict'
// Clients that never became connections: the events `drop` and `tlsClientError`.

const net = require('node:net')
const { findField } = require('../core/exchange/fields')
const { Refusal } = require('../core/exchange/records')
const { kPeerName, kSockName } = require('../core/node-internals')
const { nodeError } = require('./node-error')

/**
 * @param {number} refusal
 * @param {string} facts
 */
function handshakeError(refusal, facts) {
  if (refusal === Refusal.HANDSHAKE_ABANDONED) return nodeError('ECONNRESET', 'socket hang up')
  if (refusal === Refusal.HANDSHAKE_TIMEOUT) return nodeError('ERR_TLS_HANDSHAKE_TIMEOUT', 'TLS handshake timeout')
  const reason = findField(facts, '\nreason:', 0)
  return Object.assign(nodeError('ERR_SSL_HANDSHAKE_FAILURE', `TLS handshake failed: ${reason}`), { reason })
}

/**
 * @param {import('./server-state').ServerState} state
 * @param {number} refusal one of `Refusal`
 * @param {string} facts
 */
function reportRefusal(state, refusal, facts) {
  const [peer, local] = [state.addressIn(facts, 'peer'), state.addressIn(facts, 'local')]
  if (refusal === Refusal.TOO_MANY_CONNECTIONS) {
    const ends = {
      ...{ localAddress: local.address, localPort: local.port, localFamily: local.family },
      ...{ remoteAddress: peer.address, remotePort: peer.port, remoteFamily: peer.family },
    }
    state.server.emit('drop', peer.address && ends)
    return
  }
  state.server.emit('tlsClientError', handshakeError(refusal, facts), standIn(state, facts).destroy())
}

/**
 * For a client whose handshake is not over. Only its addresses are known.
 * @param {import('./server-state').ServerState} state
 * @param {string} facts
 */
function standIn(state, facts) {
  const [peer, local] = [state.addressIn(facts, 'peer'), state.addressIn(facts, 'local')]
  return Object.assign(new net.Socket(), { [kPeerName]: () => peer, [kSockName]: () => local, server: state.server })
}

module.exports = { reportRefusal, standIn }

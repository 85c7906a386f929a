'use strict'
// `SNICallback` as node:https calls it, and the clients whose name or context only Node can serve.

const { isContext } = require('../core/tls/secure-contexts')
const { nextTick } = require('../core/timers')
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
    if (obstacle) fail(obstacle)
  })
}

module.exports = { answerServerName }

'use strict'
// For tests of who serves a server.

/** Keeps the messages of `UNODE_LEFT_ON_NODE` warnings until the test ends. */
function warningsOf(t) {
  const messages = []
  t.mock.method(process, 'emitWarning', (message, options) => {
    if (options?.code === 'UNODE_LEFT_ON_NODE') messages.push(message)
  })
  return messages
}

/** A request listener. Only the sockets that Node serves have its parser. */
const sayWhoServes = (req, res) => res.end(req.socket.parser?.execute ? 'node' : 'engine')

module.exports = { warningsOf, sayWhoServes }

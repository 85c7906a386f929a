'use strict'
// `app.listen`: a server on the engine, whose requests and responses are constructed with the app's prototypes.

const { IncomingMessage, ServerResponse } = require('node:http')
const { classWithPrototype } = require('../http/internal')
const { attachWebSockets } = require('./websockets')

const ENGINE_OPTIONS = Symbol('engine options')

/**
 * @param {any} app
 * @param {any[]} args those of `server.listen`
 * @param {{ reportsErrors: boolean }} options Express 5 gives the callback the error of a failed start
 */
function listen(app, args, { reportsErrors }) {
  const classes = {
    IncomingMessage: classWithPrototype(IncomingMessage, app.request),
    ServerResponse: classWithPrototype(ServerResponse, app.response),
  }
  const engine = app[ENGINE_OPTIONS]
  const { createServer } = engine.tls ? require('../https') : require('../http')
  const server = createServer({ engine, ...classes }, app)
  attachWebSockets(app, server)
  const callback = args.at(-1)
  if (!reportsErrors || typeof callback !== 'function') return server.listen(...args)

  let isCalled = false
  /** @param {unknown[]} outcome */
  const callOnce = (...outcome) => {
    if (isCalled) return
    isCalled = true
    callback.apply(server, outcome)
  }
  return server.once('error', callOnce).listen(...args.slice(0, -1), callOnce)
}

module.exports = { listen, ENGINE_OPTIONS }

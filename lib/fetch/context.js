'use strict'
// Finding the Request in whatever a framework hands to its middleware, and the client behind it.

const { invalidArgument } = require('../core/errors')
const { clientAddress } = require('../core/exchange/proxy-trust')
const { tlsSession } = require('../core/tls/options')
const { RealRequest } = require('../core/web/builtins')
const { contextOf } = require('./request')

/**
 * @param {any} context a Request, or the context of Hono, H3 or Elysia
 * @returns {Request}
 */
function requestOf(context) {
  const request = context instanceof RealRequest ? context : (context?.req?.raw ?? context?.req ?? context?.request)
  if (request instanceof RealRequest) return request
  throw invalidArgument('Expected a Request, or the context of a Hono, Elysia or H3 handler')
}

/**
 * @param {unknown} context
 * @param {string} caller
 */
function servedContext(context, caller) {
  const served = contextOf(requestOf(context))
  if (served === undefined) throw invalidArgument(`${caller}() needs a Request that came from serve()`)
  return served
}

/** @param {unknown} context */
const tlsinfo = (context) => tlsSession(servedContext(context, 'tlsinfo').exchange)

/** @param {unknown} context */
function conninfo(context) {
  const { exchange, dispatcher } = servedContext(context, 'conninfo')
  const { peer } = exchange
  const address = clientAddress(exchange, dispatcher.trustProxy)
  if (address === peer?.address) return peer
  // A proxy does not say which port its client used.
  return { address, port: undefined, family: address.includes(':') ? 'IPv6' : 'IPv4' }
}

module.exports = { requestOf, conninfo, tlsinfo }

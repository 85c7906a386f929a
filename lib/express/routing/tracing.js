'use strict'
// What only Express knows of a request, for the diagnostics channels.

const { traceError } = require('../../core/exchange/diagnostics')
const { exchangeOf } = require('../../http/internal')

/** @param {any} req has just been given its `route` */
function noteRoute(req) {
  const trace = exchangeOf(req)?.trace
  if (trace) trace.route = req.baseUrl + req.route.path
}

/**
 * An error passes every router on its way out, and is published once.
 * @param {any} req
 * @param {unknown} error
 */
function noteError(req, error) {
  const exchange = exchangeOf(req)
  if (exchange?.trace && exchange.trace.error !== error) traceError(exchange, error)
}

module.exports = { noteRoute, noteError }

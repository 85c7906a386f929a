'use strict'
// Requests on `diagnostics_channel`, for every front end. A `Trace` is made only when somebody listens.

const { channel } = require('node:diagnostics_channel')

const starts = channel('unode.request.start')
const ends = channel('unode.request.end')
const errors = channel('unode.request.error')

const isTracing = () => starts.hasSubscribers || ends.hasSubscribers || errors.hasSubscribers

/** @typedef {import('./exchange').Exchange} Exchange */

/** The message of one request: the same object on all three channels, readable at any time. */
class Trace {
  /** @type {number | undefined} once a reply has begun */
  status = undefined
  aborted = false
  /** @type {unknown} */
  error = undefined
  #exchange

  /**
   * @param {Exchange} exchange
   * @param {string | undefined} route the matched pattern
   */
  constructor(exchange, route) {
    this.#exchange = exchange
    this.method = exchange.method
    this.path = exchange.path
    this.protocol = exchange.secure ? 'https' : 'http'
    this.route = route
  }

  /** @param {string} name */
  header(name) {
    return this.#exchange.header(name)
  }
}

/**
 * Wraps a front end's handler, which then runs inside the stores that are bound to the start channel.
 * @param {(exchange: Exchange) => void} handle
 * @param {(exchange: Exchange) => string | undefined} [routeOf]
 * @returns {(exchange: Exchange) => void}
 */
const traced = (handle, routeOf) => (exchange) => {
  if (!isTracing()) return handle(exchange)
  exchange.trace = new Trace(exchange, routeOf?.(exchange))
  exchange.watched = true
  try {
    starts.runStores(exchange.trace, () => handle(exchange))
  } catch (error) {
    traceError(exchange, error)
    throw error
  }
}

/**
 * For a front end to call with what a handler threw.
 * @param {Exchange} exchange
 * @param {unknown} error
 */
function traceError({ trace }, error) {
  if (trace === null) return
  trace.error = error
  errors.publish(trace)
}

/**
 * @param {Trace} trace
 * @param {boolean} aborted
 */
function traceEnd(trace, aborted) {
  trace.aborted = aborted
  ends.publish(trace)
}

module.exports = { Trace, isTracing, traced, traceError, traceEnd }

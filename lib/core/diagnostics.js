'use strict'
// Requests on `diagnostics_channel`. A front end asks `isTraced()` for each request, and makes a
// `Trace` only when somebody listens.

const { channel } = require('node:diagnostics_channel')

const starts = channel('unode.request.start')
const ends = channel('unode.request.end')
const errors = channel('unode.request.error')

const isTraced = () => starts.hasSubscribers || ends.hasSubscribers || errors.hasSubscribers

/** The message of one request: the same object on all three channels, readable at any time. */
class Trace {
  /** @type {number | undefined} set at the end, unless no reply was begun */
  status = undefined
  aborted = false
  /** @type {unknown} */
  error = undefined
  #exchange

  /**
   * @param {import('./exchange').Exchange} exchange
   * @param {string | undefined} route the matched pattern
   * @param {unknown} request the front end's own
   */
  constructor(exchange, route, request) {
    this.#exchange = exchange
    this.method = exchange.method
    this.path = exchange.path
    this.route = route
    this.request = request
  }

  /** @param {string} name */
  header(name) {
    return this.#exchange.header(name)
  }
}

/**
 * Publishes the start, and runs `handle` inside the stores that are bound to that channel.
 * @param {Trace} trace
 * @param {() => void} handle
 */
function traceStart(trace, handle) {
  starts.runStores(trace, handle)
}

/**
 * @param {Trace} trace
 * @param {unknown} error
 */
function traceError(trace, error) {
  trace.error = error
  errors.publish(trace)
}

/**
 * Call once, from `onClose` of an exchange that is `watched`.
 * @param {Trace} trace
 * @param {number | undefined} status
 * @param {boolean} aborted
 */
function traceEnd(trace, status, aborted) {
  trace.status = status
  trace.aborted = aborted
  ends.publish(trace)
}

module.exports = { isTraced, Trace, traceStart, traceError, traceEnd }

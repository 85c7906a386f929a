'use strict'
// What `unode-rs/express` may do to a request or a response beyond Node's API. Each function also
// takes objects that Node's own server made, and then says that it cannot help.

const http = require('node:http')
const { kFed, kExchange } = require('./request')
const { kReply } = require('./response')
const { kHost } = require('./server')

/**
 * @typedef {import('./node-internals').Request} Request
 * @typedef {import('./node-internals').Response} Response
 * @typedef {import('../core/exchange').Exchange} Exchange
 */

/**
 * @param {http.IncomingMessage} req
 * @returns {Exchange | undefined}
 */
const exchangeOf = (req) => /** @type {Request} */ (req)[kExchange]

/**
 * The body, if all of it came with the head and nothing has begun to read it. It is a string when
 * it is ASCII.
 * @param {http.IncomingMessage} message
 * @returns {string | Buffer | null}
 */
function arrivedBody(message) {
  const req = /** @type {Request} */ (message)
  if (req[kFed] !== false || req._readableState.flowing !== null || req._readableState.decoder) return null
  return req.listenerCount('data') > 0 || req._readableState.length > 0 ? null : req[kExchange].inlineBody
}

/**
 * Follows `arrivedBody`. It leaves the stream as if it had been read, and calls `onEnd` where a
 * listener would be: after the end, and before the close.
 * @param {http.IncomingMessage} message
 * @param {() => void} onEnd
 */
function readArrivedBody(message, onEnd) {
  const req = /** @type {Request} */ (message)
  const state = req._readableState
  req[kFed] = req._consuming = state.dataEmitted = true
  if (req._eventsCount > 0) return void req.once('end', onEnd).resume().push(null)
  state.ended = state.endEmitted = true
  onEnd()
  if (req._eventsCount > 0 || !req[kExchange].ended) req.destroy()
  else state.destroyed = state.closed = state.closeEmitted = true
}

/**
 * Whether the engine may supply the body: nothing is written yet, and no middleware has patched
 * `write` or `end` to see it. A patched `writeHead` is no obstacle.
 * @param {http.ServerResponse} response
 */
function canEndInEngine(response) {
  const res = /** @type {Response} */ (response)
  if (res[kReply] === undefined || res._headerSent || res.finished || res.destroyed) return false
  return res.write === NODE_WRITE && (res.end === NODE_END || OWN_ENDS.has(res.end))
}

/**
 * Ends a response, for which `canEndInEngine` holds, with a body that the engine supplies.
 * `writeHead` runs first, and `finish` and `close` follow as usual.
 * @param {http.ServerResponse} response
 * @param {(exchange: Exchange, status: number, head: string) => void} give as in `exchange.replyWithFile(status, head, body)`
 */
function endInEngine(response, give) {
  const res = /** @type {Response} */ (response)
  if (!res._header) res._implicitHeader()
  res._headerSent = res.finished = res[kReply].sendsFinish = true
  res[kReply].endThrough(give)
}

/**
 * A class for the `IncomingMessage` or `ServerResponse` option, whose objects are born with
 * `prototype`, so that Express has nothing to swap.
 * @param {typeof http.IncomingMessage | typeof http.ServerResponse} Base
 * @param {object} prototype it inherits from that of `Base`
 */
function bornWith(Base, prototype) {
  /**
   * @this {object}
   * @param {unknown} first
   * @param {unknown} options
   */
  function Message(first, options) {
    Function.prototype.call.call(Base, this, first, options)
  }
  // V8 sizes objects by the constructors above this one, too.
  Object.setPrototypeOf(Message, Base)
  Message.prototype = prototype
  return Message
}

/**
 * Has a server on the engine give its WebSocket handshakes to `routes`. Gives the core's server.
 * @param {http.Server} server
 * @param {import('../core/websocket/routes').SocketRoutes} routes
 */
function serveSockets(server, routes) {
  /** @type {import('./host').Host} */
  const host = /** @type {any} */ (server)[kHost]
  host.socketRoutes = routes
  return host.engine
}

const { write: NODE_WRITE, end: NODE_END } = http.OutgoingMessage.prototype
const OWN_ENDS = new Set([require('./response').endStream])

module.exports = { exchangeOf, arrivedBody, readArrivedBody, canEndInEngine, endInEngine, bornWith, serveSockets }

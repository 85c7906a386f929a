'use strict'
// What `unode-rs/express` may do to a request or a response beyond Node's API. Each function also
// takes objects that Node's own server made, and then says that it cannot help.

const {
  kConsuming,
  kEventsCount,
  kHeader,
  kHeaderSent,
  kImplicitHeader,
  kReadableState,
  markClosed,
  markRead,
} = require('../core/node-internals')
const { openTable } = require('./header-table')
const { classWithPrototype } = require('./messages')
const { writesDirectly } = require('./quick-end')
const { kReply } = require('./reply')
const { kBodyStarted, kExchange } = require('./request')
const { kState } = require('./server')

/**
 * @typedef {import('../core/node-internals').Request} Request
 * @typedef {import('../core/node-internals').Response} Response
 * @typedef {import('../core/exchange/exchange').Exchange} Exchange
 */

/**
 * @param {import('node:http').IncomingMessage} req
 * @returns {Exchange | undefined}
 */
const exchangeOf = (req) => /** @type {Request} */ (req)[kExchange]

/**
 * The body, if all of it came with the head and nothing has begun to read it. It is a string when
 * it is ASCII.
 * @param {import('node:http').IncomingMessage} message
 * @returns {string | Buffer | null}
 */
function arrivedBody(message) {
  const req = /** @type {Request} */ (message)
  if (req[kBodyStarted] !== false || req[kReadableState].flowing !== null || req[kReadableState].decoder) return null
  return req.listenerCount('data') > 0 || req[kReadableState].length > 0 ? null : req[kExchange].inlineBody
}

/**
 * Follows `arrivedBody`. It leaves the stream as if it had been read, and calls `onEnd` where a
 * listener would be: after the end, and before the close.
 * @param {import('node:http').IncomingMessage} message
 * @param {() => void} onEnd
 */
function readArrivedBody(message, onEnd) {
  const req = /** @type {Request} */ (message)
  req[kBodyStarted] = req[kConsuming] = req[kReadableState].dataEmitted = true
  if (req[kEventsCount] > 0) return void req.once('end', onEnd).resume().push(null)
  markRead(req)
  onEnd()
  if (req[kEventsCount] > 0 || !req[kExchange].ended) req.destroy()
  else markClosed(req)
}

/**
 * Whether the engine may supply the body: nothing is written yet, and no middleware has patched
 * `write` or `end` to see it. A patched `writeHead` is no obstacle.
 * @param {import('node:http').ServerResponse} response
 */
function canEndInEngine(response) {
  const res = /** @type {Response} */ (response)
  if (res[kReply] === undefined || res[kHeaderSent] || res.finished || res.destroyed) return false
  return writesDirectly(res)
}

/**
 * Ends a response, for which `canEndInEngine` holds, with a file that the engine reads.
 * `writeHead` runs first, and `finish` and `close` follow as usual.
 * @param {import('node:http').ServerResponse} response
 * @param {import('../core/content/files').FileBody} body
 */
function endInEngine(response, body) {
  const res = /** @type {Response} */ (response)
  if (!res[kHeader]) res[kImplicitHeader]()
  res[kReply].endWithFile(body)
}

/**
 * Has a server on the engine give its WebSocket handshakes to `routes`. Gives the core's server.
 * @param {import('node:http').Server} server
 * @param {import('../core/websocket/routes').SocketRoutes} routes
 */
function serveSockets(server, routes) {
  /** @type {import('./server-state').ServerState} */
  const state = /** @type {any} */ (server)[kState]
  state.socketRoutes = routes
  return state.engine
}

module.exports = {
  exchangeOf,
  arrivedBody,
  readArrivedBody,
  canEndInEngine,
  endInEngine,
  openTable,
  classWithPrototype,
  serveSockets,
}

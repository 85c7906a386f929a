'use strict'
// From an exchange to the event that Node would emit for it.

const { channel } = require('node:diagnostics_channel')
const { kAtMaxRequests, kExpectsContinue, kHeadersCount, kKeepAliveTimeout } = require('../core/node-internals')
const { attachRequest, destroyRequestOnly, startBody, kBodyStarted } = require('./request')
const { attachResponse } = require('./response')
const { CLOSE } = require('./response-head')

const KEEP_ALIVE = /(?:^|\W)keep-alive(?:$|\W)/i
const UPGRADE = /(?:^|\W)upgrade(?:$|\W)/i
const CONTINUE = /(?:^|\W)100-continue(?:$|\W)/i
/** The longest body of a request for an upgrade, which its listener gets in `head`. */
const MAX_UPGRADE_BODY = 64 * 1024

const startChannel = channel('http.server.request.start')

/**
 * @typedef {import('../core/exchange/exchange').Exchange} Exchange
 * @typedef {import('./connection').HttpConnection} HttpConnection
 * @typedef {import('../core/node-internals').Request} Request
 * @typedef {import('../core/node-internals').Response} Response
 */

/**
 * @param {import('./server-state').ServerState} state
 * @param {Exchange} exchange
 */
function dispatch(state, exchange) {
  const connection = /** @type {HttpConnection | undefined} */ (exchange.queue.watcher(exchange.connectionHandle))
  if (connection === undefined || connection.socket.destroyed) return exchange.abort()
  const { server } = state
  const { socket } = connection
  const lacksHost = exchange.header('host') === undefined && exchange.version === '1.1' && server.requireHostHeader
  if (!lacksHost && state.socketRoutes?.serve(exchange)) {
    // A native WebSocket has timeouts of its own, and none of its traffic shows on the socket.
    connection.timeouts.dropHead()
    return void socket.setTimeout(0)
  }
  const req = new state.IncomingMessage(socket)
  attachRequest(req, exchange)
  if (state.joinsDuplicates) req.joinDuplicateHeaders = true
  if (server.maxHeadersCount !== state.maxHeadersAtListen) limitHeaders(req, server.maxHeadersCount)
  connection.timeouts.onRequest(req, exchange)
  connection.noteRead(exchange.headLength)

  const connectionHeader = exchange.header('connection')
  if (req.httpVersionMajor > 1) req._destroy = destroyRequestOnly
  else if (req.method === 'CONNECT') return upgradeConnection('connect', req, exchange, connection)
  else if (connectionHeader !== undefined && wantsUpgrade(server, req, exchange, connectionHeader)) {
    return upgradeConnection('upgrade', req, exchange, connection)
  }

  const res = new state.ServerResponse(req, state.responseOptions)
  connection.adopt(attachResponse(res, req, exchange, connection))
  res[kKeepAliveTimeout] = state.keepAliveTimeout
  const isOld = req.httpVersion === '1.0'
  if (req.httpVersionMajor > 1) res.shouldKeepAlive = res.useChunkedEncodingByDefault = true
  else if (connectionHeader !== undefined)
    res.shouldKeepAlive = isOld ? KEEP_ALIVE.test(connectionHeader) : !asksToClose(connectionHeader)
  if (startChannel.hasSubscribers) startChannel.publish({ request: req, response: res, socket, server })

  if (!req.complete && !exchange.expectsContinue) startBody(req)
  if (lacksHost) return void res.writeHead(400, ['Connection', 'close']).end()
  const most = server.maxRequestsPerSocket
  if (most && most > 0 && req.httpVersion === '1.1') {
    res[kAtMaxRequests] = connection.requests >= most
    if (connection.requests > most) {
      server.emit('dropRequest', req, socket)
      return void res.writeHead(503).end()
    }
  }
  const expectation = isOld ? undefined : exchange.header('expect')
  if (expectation === undefined) server.emit('request', req, res)
  else handleExpectation(expectation, server, req, res)
}

/** @param {string} connectionHeader */
const asksToClose = (connectionHeader) => connectionHeader !== 'keep-alive' && CLOSE.test(connectionHeader)

/**
 * @param {string} expectation
 * @param {import('node:http').Server} server
 * @param {Request} req
 * @param {Response} res
 */
function handleExpectation(expectation, server, req, res) {
  if (!CONTINUE.test(expectation)) {
    if (!server.emit('checkExpectation', req, res)) res.writeHead(417).end()
    return
  }
  res[kExpectsContinue] = true
  if (server.listenerCount('checkContinue') > 0) return void server.emit('checkContinue', req, res)
  res.writeContinue()
  server.emit('request', req, res)
}

/**
 * The engine leaves a head with too many headers to Node, but knows only the limit at the time of `listen`.
 * @param {Request} req
 * @param {number | null} most
 */
function limitHeaders(req, most) {
  if (most && most > 0 && req.rawHeaders.length > 2 * most) req[kHeadersCount] = 2 * most
}

/**
 * @param {import('node:http').Server & { shouldUpgradeCallback?: (req: Request) => boolean }} server
 * @param {Request} req
 * @param {Exchange} exchange
 * @param {string} connectionHeader
 */
function wantsUpgrade(server, req, exchange, connectionHeader) {
  if (connectionHeader === 'keep-alive' || !UPGRADE.test(connectionHeader) || !exchange.header('upgrade')) return false
  if (!req.complete && !(Number(exchange.header('content-length')) <= MAX_UPGRADE_BODY)) return false
  return server.shouldUpgradeCallback ? server.shouldUpgradeCallback(req) : server.listenerCount('upgrade') > 0
}

/**
 * @param {'upgrade' | 'connect'} event
 * @param {Request} req
 * @param {Exchange} exchange
 * @param {HttpConnection} connection
 */
function upgradeConnection(event, req, exchange, connection) {
  const { socket } = connection
  const { server } = connection.state
  const isTooLong = !req.complete && !(Number(exchange.header('content-length')) <= MAX_UPGRADE_BODY)
  if (server.listenerCount(event) === 0 || isTooLong) return void socket.destroy()
  req.upgrade = req[kBodyStarted] = true
  /** @type {Buffer[]} */
  const body = []
  exchange.readBody({
    data: (piece) => body.push(piece) > 0,
    end() {
      req.complete = true
      req.push(null)
      connection.handover.upgrade(exchange, (rest) => {
        Object(socket).readableFlowing = null
        if (!server.emit(event, req, socket, Buffer.concat([...body, rest]))) socket.destroy()
      })
    },
    fail: () => void socket.destroy(),
  })
}

module.exports = { dispatch }

'use strict'
// From an exchange to the event that Node would emit for it.

const { channel } = require('node:diagnostics_channel')
const { METHODS } = require('node:http')
const { clearTimeout, setTimeout } = require('node:timers')
const { CloseCause } = require('../core/exchange/records')
const { LONGEST_TIMER } = require('../core/server/run')
const { parseError, reportClientError } = require('./client-error')
const { attachRequest, destroyAlone, feed, kFed } = require('./request')
const { attachResponse } = require('./response')
const { CLOSE } = require('./response-head')

const KNOWN_METHODS = new Set(METHODS)
const KEEP_ALIVE = /(?:^|\W)keep-alive(?:$|\W)/i
const UPGRADE = /(?:^|\W)upgrade(?:$|\W)/i
const CONTINUE = /(?:^|\W)100-continue(?:$|\W)/i
/** The longest body of a request for an upgrade, which its listener gets in `head`. */
const MAX_UPGRADE_BODY = 64 * 1024

const startChannel = channel('http.server.request.start')

/**
 * @typedef {import('../core/exchange/exchange').Exchange} Exchange
 * @typedef {import('./link').Link} Link
 * @typedef {import('./node-internals').Request} Request
 * @typedef {import('./node-internals').Response} Response
 */

/**
 * @param {import('./host').Host} host
 * @param {Exchange} exchange
 */
function dispatch(host, exchange) {
  const link = /** @type {Link | undefined} */ (exchange.lane.watcher(exchange.connectionHandle))
  if (link === undefined || link.socket.destroyed) return exchange.abort()
  const { server } = host
  const { socket } = link
  // A native WebSocket has timeouts of its own, and none of its traffic shows on the socket.
  if (host.socketRoutes?.serve(exchange)) return void socket.setTimeout(0)
  const req = new host.IncomingMessage(socket)
  attachRequest(req, exchange)
  if (host.joinsDuplicates) req.joinDuplicateHeaders = true
  link.noteRead(exchange.headLength)

  const { method } = req
  const connection = exchange.header('connection')
  if (req.httpVersionMajor > 1) req._destroy = destroyAlone
  else if (method !== 'GET' && !KNOWN_METHODS.has(method ?? '')) {
    return reportClientError(link, parseError(CloseCause.MALFORMED, 'invalid HTTP method parsed'))
  } else if (method === 'CONNECT') return leaveHttp('connect', req, exchange, link)
  else if (connection !== undefined && wantsUpgrade(server, req, exchange, connection)) {
    return leaveHttp('upgrade', req, exchange, link)
  }

  const res = new host.ServerResponse(req, host.responseOptions)
  link.adopt(attachResponse(res, req, exchange, link))
  res._keepAliveTimeout = host.keepAliveTimeout
  res._maxRequestsPerSocket = server.maxRequestsPerSocket
  const isOld = req.httpVersion === '1.0'
  if (req.httpVersionMajor > 1) res.shouldKeepAlive = res.useChunkedEncodingByDefault = true
  else if (connection !== undefined)
    res.shouldKeepAlive = isOld ? KEEP_ALIVE.test(connection) : !asksToClose(connection)
  if (server.maxRequestsPerSocket) res.maxRequestsOnConnectionReached = link.requests >= server.maxRequestsPerSocket
  if (startChannel.hasSubscribers) startChannel.publish({ request: req, response: res, socket, server })

  const expectation = isOld ? undefined : exchange.header('expect')
  if (!req.complete) {
    limitArrival(req, exchange, link)
    if (!exchange.expectsContinue) feed(req)
  }
  if (expectation === undefined) server.emit('request', req, res)
  else meet(expectation, server, req, res)
}

/** @param {string} connection */
const asksToClose = (connection) => connection !== 'keep-alive' && CLOSE.test(connection)

/**
 * @param {string} expectation
 * @param {import('node:http').Server} server
 * @param {Request} req
 * @param {Response} res
 */
function meet(expectation, server, req, res) {
  if (!CONTINUE.test(expectation)) {
    if (!server.emit('checkExpectation', req, res)) res.writeHead(417).end()
    return
  }
  res._expect_continue = true
  if (server.listenerCount('checkContinue') > 0) return void server.emit('checkContinue', req, res)
  res.writeContinue()
  server.emit('request', req, res)
}

/**
 * `requestTimeout`, for a body that did not come with its head.
 * @param {Request} req
 * @param {Exchange} exchange
 * @param {Link} link
 */
function limitArrival(req, exchange, link) {
  const { requestTimeout } = link.host.server
  if (!(requestTimeout > 0)) return
  const expire = () => {
    if (!exchange.isBodyArriving) return
    if (req.httpVersionMajor > 1) exchange.abort()
    else reportClientError(link, parseError(CloseCause.HEAD_TIMEOUT, ''))
  }
  const timer = setTimeout(expire, Math.min(requestTimeout, LONGEST_TIMER)).unref()
  req.once('close', () => clearTimeout(timer))
}

/**
 * @param {import('node:http').Server & { shouldUpgradeCallback?: (req: Request) => boolean }} server
 * @param {Request} req
 * @param {Exchange} exchange
 * @param {string} connection
 */
function wantsUpgrade(server, req, exchange, connection) {
  if (connection === 'keep-alive' || !UPGRADE.test(connection) || !exchange.header('upgrade')) return false
  if (!req.complete && !(Number(exchange.header('content-length')) <= MAX_UPGRADE_BODY)) return false
  return server.shouldUpgradeCallback ? server.shouldUpgradeCallback(req) : server.listenerCount('upgrade') > 0
}

/**
 * @param {'upgrade' | 'connect'} event
 * @param {Request} req
 * @param {Exchange} exchange
 * @param {Link} link
 */
function leaveHttp(event, req, exchange, link) {
  const { socket } = link
  const { server } = link.host
  const isTooLong = !req.complete && !(Number(exchange.header('content-length')) <= MAX_UPGRADE_BODY)
  if (server.listenerCount(event) === 0 || isTooLong) return void socket.destroy()
  req.upgrade = req[kFed] = true
  if (!req.complete) limitArrival(req, exchange, link)
  /** @type {Buffer[]} */
  const body = []
  exchange.readBody({
    data: (piece) => body.push(piece) > 0,
    end() {
      req.complete = true
      req.push(null)
      link.upgrade(exchange, (rest) => {
        if (!server.emit(event, req, socket, Buffer.concat([...body, rest]))) socket.destroy()
      })
    },
    fail: () => void socket.destroy(),
  })
}

module.exports = { dispatch }

'use strict'
// Node's own parser on a connection that began on the engine. A client can bring that about with one odd
// head, so it must gain nothing by it: its earlier requests still count, its handlers are still timed,
// and a head with two meanings is still refused.

const { connectionListener } = require('../core/node-internals')
const { clearTimeout, setTimeout } = require('../core/timers')

const REQUEST_EVENTS = new Set(['request', 'checkContinue', 'checkExpectation'])
const TUNNEL_EVENTS = new Set(['upgrade', 'connect'])
const BAD_REQUEST = 'HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n'
/** As the engine words it. */
const OVERDUE =
  'HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain; charset=utf-8\r\nRetry-After: 1\r\n' +
  'Content-Length: 19\r\nConnection: close\r\n\r\nService Unavailable'

const ignore = () => {}

/**
 * Node takes two hosts, and a length beside an empty coding.
 * @param {import('node:http').IncomingMessage} req
 */
function isAmbiguous({ rawHeaders }) {
  const names = rawHeaders.filter((_, at) => at % 2 === 0).map((name) => name.toLowerCase())
  if (names.indexOf('host') !== names.lastIndexOf('host')) return true
  return names.includes('content-length') && names.includes('transfer-encoding')
}

/**
 * A pipelined request is timed from its turn, as on the engine.
 * @param {import('node:http').ServerResponse} res
 * @param {number} timeout
 */
function timeHandler(res, timeout) {
  const { socket } = res
  if (!socket) return void res.once('socket', () => timeHandler(res, timeout))
  const timer = setTimeout(() => {
    if (res.headersSent || !socket.writable) return
    socket.write(OVERDUE)
    socket.destroy()
  }, timeout).unref()
  res.once('close', () => clearTimeout(timer))
}

/**
 * The server as Node's parser sees it for this one connection.
 * @param {import('./connection').HttpConnection} connection
 */
function serverFor({ state, socket, timeouts, requests }) {
  const { server, engine } = state
  /** The connection closes after a reply, but Node's parser would go on. */
  let isOver = false

  /** @type {(event: string, ...args: any[]) => boolean} */
  function emit(event, ...args) {
    const isTunnel = TUNNEL_EVENTS.has(event)
    if (!isTunnel && !REQUEST_EVENTS.has(event)) return server.emit(event, ...args)
    const [req, res] = args
    timeouts.endIdleWait()
    if (isOver || isAmbiguous(req)) {
      if (isTunnel) socket.on('error', ignore).end(isOver ? '' : BAD_REQUEST, () => socket.destroy())
      else if (!isOver) res.writeHead(400, ['Connection', 'close']).end()
      isOver = true
      return true
    }
    if (isTunnel) return server.emit(event, ...args)
    // Only a new connection can reach the native WebSockets.
    if (state.socketRoutes !== null) res.shouldKeepAlive = false
    if (engine.settings.handlerTimeout > 0) timeHandler(res, engine.settings.handlerTimeout)
    return server.emit(event, ...args)
  }

  function requestsLeft() {
    const most = server.maxRequestsPerSocket
    // Zero would mean no limit.
    return most && most > 0 ? Math.max(most - requests, Number.MIN_VALUE) : most
  }

  return Object.create(server, { emit: { value: emit, writable: true }, maxRequestsPerSocket: { get: requestsLeft } })
}

/** @param {import('./connection').HttpConnection} connection */
function parseByNode(connection) {
  const { socket, state } = connection
  const { timeout } = socket
  const isRead = socket.listenerCount('data') + socket.listenerCount('readable') > 0
  connectionListener.call(serverFor(connection), socket)
  socket.server = state.server
  // Node takes it for a new connection.
  if (timeout !== undefined && timeout !== socket.timeout) socket.setTimeout(timeout)
  // Node's parser reads past the stream, unless a listener is added after it.
  if (isRead) socket.on('data', ignore).off('data', ignore)
}

module.exports = { parseByNode }

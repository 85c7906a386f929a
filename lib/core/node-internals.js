'use strict'
// Every private member of Node that this package uses. No other file spells one.
//
// Requests and responses are Node's own objects, so that Express may swap their prototypes and every
// public method behaves as in the running Node. The price is that we replace, on each object, the private
// methods through which it reaches a socket. Each key below is looked for once, at load. Loading never
// throws: if one is missing, `unknownNode` says which, and the drop-in entries leave their servers to Node.

const http = require('node:http')
const net = require('node:net')

/**
 * @typedef {import('node:http').IncomingMessage & Record<string | symbol, any>} Request
 * @typedef {Omit<import('node:http').ServerResponse, 'socket' | 'req'> & Record<string | symbol, any>} Response
 */

/** @type {string[]} */
const missing = []

/**
 * @param {boolean} isThere
 * @param {string} name
 * @returns {any} the name, as a key that the type checker allows on any object
 */
function checked(isThere, name) {
  if (!isThere) missing.push(name)
  return name
}

/** @type {(sample: unknown, name: string) => any} */
const member = (sample, name) => checked(name in Object(sample), name)

/** For a field that a new object lacks. @type {(user: unknown, name: string) => any} */
const namedIn = (user, name) => checked(String(user).includes(`.${name}`), name)

/** @type {(sample: object, name: string) => symbol | undefined} */
const optionalSymbol = (sample, name) => Object.getOwnPropertySymbols(sample).find((key) => key.description === name)

/** @type {(sample: object, name: string) => symbol} */
const symbol = (sample, name) => optionalSymbol(sample, name) ?? Symbol(checked(false, name))

// Not a ServerResponse, whose construction is published to diagnostics channels.
const res = new http.OutgoingMessage()
/** @type {Request} */
const req = new http.IncomingMessage(/** @type {any} */ (null))
const socket = new net.Socket()
const server = new net.Server()

// Responses.
const kHeader = member(res, '_header')
const kHeaderSent = member(res, '_headerSent')
const kHasBody = member(res, '_hasBody')
const kContentLength = member(res, '_contentLength')
const kRemovedConnection = member(res, '_removedConnection')
const kRemovedLength = member(res, '_removedContLen')
const kRemovedCoding = member(res, '_removedTE')
const kTrailer = member(res, '_trailer')
const kClosed = member(res, '_closed')
const kIsLast = member(res, '_last')
const kOutputSize = member(res, 'outputSize')
const kAtMaxRequests = member(res, 'maxRequestsOnConnectionReached')
const kKeepAliveTimeout = member(res, '_keepAliveTimeout')
const kExpectsContinue = namedIn(http.ServerResponse, '_expect_continue')
const kOutHeaders = symbol(res, 'kOutHeaders')
const kNeedDrain = symbol(res, 'kNeedDrain')
const kWritableFinished = optionalSymbol(res, 'kWritableFinished')
const kImplicitHeader = member(res, '_implicitHeader')
const kStoreHeader = member(res, '_storeHeader')
const kSend = member(res, '_send')
const kWriteRaw = member(res, '_writeRaw')
const kFinish = member(res, '_finish')
/** Of any emitter: how many of its events have listeners. */
const kEventsCount = member(res, '_eventsCount')

// Requests.
const kConsuming = member(req, '_consuming')
const kDumped = member(req, '_dumped')
const kDump = member(req, '_dump')
const kAddHeaderLines = member(req, '_addHeaderLines')
const kReadableState = member(req, '_readableState')
const kHeaders = symbol(req, 'kHeaders')
const kHeadersCount = symbol(req, 'kHeadersCount')
const kAbortController = optionalSymbol(req, 'kAbortController')
const kDetachAbortSignal = optionalSymbol(http.IncomingMessage.prototype, 'kDetachAbortSignal')
const STREAM_STATE = 'readingMore resumeScheduled decoder dataEmitted ended endEmitted destroyed closed closeEmitted'
for (const name of STREAM_STATE.split(' ')) member(req[kReadableState], name)
/** @type {Required<PropertyDescriptor>} */
const headersAccessor = Object(Object.getOwnPropertyDescriptor(http.IncomingMessage.prototype, 'headers'))
checked('get' in headersAccessor, 'headers')

// Sockets and servers.
const kHandle = member(socket, '_handle')
const kServer = member(socket, '_server')
const kPeerName = member(socket, '_getpeername')
const kSockName = member(socket, '_getsockname')
const kRefreshTimer = member(socket, '_unrefTimer')
const kOnTimeout = member(socket, '_onTimeout')
const kAsyncId = symbol(socket, 'async_id_symbol')
const kHttpMessage = namedIn(http.ServerResponse.prototype.detachSocket, '_httpMessage')
const kConnections = member(server, '_connections')
const kEmitCloseIfDrained = member(server, '_emitCloseIfDrained')
const kListenOnHandle = member(server, '_listen2')
const kConnectionKey = namedIn(Object(server)[kListenOnHandle], '_connectionKey')
/** Serves a socket with Node's own parser. Its `this` is the server. @type {(socket: unknown) => void} */
const connectionListener = Object(http)[member(http, '_connectionListener')]
const kPipeName = namedIn(net.Server.prototype.address, '_pipeName')

/**
 * Node's own method, or `null` if a monitoring agent has wrapped it already and must see each call.
 * @param {'setHeader' | 'getHeader' | 'end'} name
 */
function unwrapped(name) {
  const method = http.OutgoingMessage.prototype[name]
  return /this\[k(OutHeaders|Corked)\]/.test(Function.prototype.toString.call(method)) ? method : null
}

/**
 * Leaves a request's stream as if its body had been read to the end.
 * @param {Request} request
 */
function markRead(request) {
  request[kReadableState].ended = request[kReadableState].endEmitted = true
}

/**
 * Follows `markRead`, for a request without listeners.
 * @param {Request} request
 */
function markClosed(request) {
  const state = request[kReadableState]
  state.destroyed = state.closed = state.closeEmitted = true
}

/**
 * Up to Node 22, a fetch Request keeps its state under symbols. Later there are none.
 * @param {object} request
 */
const stateKeysOf = (request) => Object.getOwnPropertySymbols(request)

/** A reason to step aside, or `null`. */
const unknownNode =
  missing.length === 0 ? null : `unode-rs does not know Node ${process.version}, which lacks ${missing.join(', ')}`

module.exports = {
  unknownNode,
  ...{ kHeader, kHeaderSent, kHasBody, kContentLength, kRemovedConnection, kRemovedLength, kRemovedCoding, kTrailer },
  ...{ kClosed, kOutputSize, kAtMaxRequests, kKeepAliveTimeout, kExpectsContinue, kOutHeaders, kNeedDrain },
  ...{ kWritableFinished, kImplicitHeader, kStoreHeader, kSend, kWriteRaw, kFinish, kEventsCount, unwrapped },
  ...{ kConsuming, kDumped, kDump, kAddHeaderLines, kReadableState, kHeaders, kHeadersCount, kAbortController },
  ...{ kDetachAbortSignal, headersAccessor, markRead, markClosed, stateKeysOf },
  ...{ kHandle, kServer, kPeerName, kSockName, kRefreshTimer, kHttpMessage, kOnTimeout, kAsyncId, kIsLast },
  ...{ kConnections, kEmitCloseIfDrained, kListenOnHandle, kPipeName, kConnectionKey, connectionListener },
}

'use strict'
// Putting a Response on the wire, by the cheapest way that its body allows.

const { PassThrough, Readable } = require('node:stream')
const { inspect } = require('node:util')
const { codedError } = require('../core/errors')
const { checkField } = require('../core/exchange/fields')
const { Body, isUntouched, isWhole } = require('./body')
const { codingOf, forwardedHeaders, isFetched } = require('../core/web/fetched')
const { checkedLines, hasLength } = require('../core/web/head-lines')
const { Pump, cancel } = require('../core/web/response-pump')
const { LightResponse, contentOf, isLight, linesOf } = require('./response')
const { doubtfulCoding, mayBeIn } = require('../core/web/stale-coding')

/** @typedef {import('./request-context').RequestContext} RequestContext */

/** @param {string} message */
const invalidResponse = (message) => codedError('UNODE_INVALID_RESPONSE', message, { type: TypeError })

/**
 * Throws, with nothing sent, if `response` cannot be.
 * @param {RequestContext} context
 * @param {any} response
 */
function send(context, response) {
  context.keepBody()
  if (!isLight(response)) return sendOther(context, response)
  const content = contentOf(response)
  if (content instanceof Body) return sendBody(context, response, content)
  context.exchange.reply(response.status, withReason(linesOf(response), response.statusText), content ?? '')
}

/**
 * @param {string} lines
 * @param {string} reason
 */
const withReason = (lines, reason) => (reason === '' ? lines : `${lines}:${reason}\n`)

/**
 * A real Response, or one from a library.
 * @param {RequestContext} context
 * @param {any} response
 * @returns {void}
 */
function sendOther(context, response) {
  if (response?.[Symbol.toStringTag] !== 'Response') {
    const shown = inspect(response, { depth: 0, maxStringLength: 80, maxArrayLength: 8, breakLength: Infinity })
    throw invalidResponse(`The handler returned ${shown}, which is not a Response`)
  }
  if (response.status < 200) throw invalidResponse('The handler returned Response.error()')
  if (typeof response._toNodeResponse === 'function') return send(context, fromSrvx(response))
  checkField('status', response.statusText)
  const { body } = response
  if (body) return sendBody(context, response, Body.around(body instanceof Readable ? Readable.toWeb(body) : body))
  const headers = isFetched(response) ? forwardedHeaders(response.headers, '') : response.headers
  context.exchange.reply(response.status, withReason(checkedLines(headers), response.statusText), '')
}

/**
 * H3 replies with srvx's own stand-in, which hands over its parts without building a stream.
 * @param {{ _toNodeResponse(): { status: number, statusText: string, headers: string[], body: unknown } }} response
 */
function fromSrvx(response) {
  const { status, statusText, headers: flat, body } = response._toNodeResponse()
  const headers = []
  for (let at = 0; at < flat.length; at += 2) headers.push([flat[at], flat[at + 1]])
  return new LightResponse(isOnlyPipeable(body) ? fromPipeable(body) : body, { status, statusText, headers })
}

/** @param {any} body */
const isOnlyPipeable = (body) => typeof body?.pipe === 'function' && !(Symbol.asyncIterator in body)

/** @param {any} source has `pipe`, and perhaps little else, like what React's `renderToPipeableStream` gives */
function fromPipeable(source) {
  const through = new PassThrough()
  source.on?.('error', (/** @type {Error} */ error) => through.destroy(error))
  through.on('close', () => through.writableEnded || (source.abort ?? source.destroy)?.call(source))
  source.pipe(through)
  return Readable.toWeb(through)
}

/**
 * @param {RequestContext} context
 * @param {Response | LightResponse} response
 * @param {Body} body
 */
function sendBody(context, response, body) {
  if (!body.isUsable) throw invalidResponse('The handler returned a Response whose body is already read or locked')
  const { exchange } = context
  const { status } = response
  const source = body.replayable
  let head = withReason(linesFor(response, source === null ? body.stream : null), response.statusText)
  if (isWhole(source)) return exchange.reply(status, head, source)
  if (source?.send) return source.send(exchange, status, head)
  if (source?.size !== undefined && !hasLength(head)) head += `content-length:${source.size}\n`
  const stream = source?.stream() ?? body.stream
  if (exchange.ended || exchange.method === 'HEAD') {
    exchange.reply(status, head, '')
    return cancel(stream, context)
  }
  const coding = source === null ? doubtfulCoding(head, stream) : undefined
  const pump = new Pump(context, stream, status, head)
  const mayBeWhole = !isLight(response) && !hasLength(head)
  if (coding === undefined) return void pump.run(mayBeWhole)
  const decodedHead = withReason(checkedLines(forwardedHeaders(response.headers, coding)), response.statusText)
  pump.run(mayBeWhole, (start) => (mayBeIn(start, coding) ? head : decodedHead))
}

/**
 * @param {Response | LightResponse} response
 * @param {ReadableStream | null} stream
 */
function linesFor(response, stream) {
  if (stream !== null) {
    const coding = isFetched(/** @type {Response} */ (response))
      ? (response.headers.get('content-encoding') ?? '')
      : codingOf(stream)
    if (coding !== undefined) return checkedLines(forwardedHeaders(response.headers, coding))
  }
  return isLight(response) ? linesOf(response) : checkedLines(response.headers)
}

/**
 * Lets go of the stream of a Response that could not be sent.
 * @param {RequestContext} context
 * @param {any} response
 */
function abandon(context, response) {
  const body = response?.[Symbol.toStringTag] === 'Response' ? response.body : null
  if (body instanceof ReadableStream && isUntouched(body)) cancel(body, context)
}

module.exports = { send, abandon }

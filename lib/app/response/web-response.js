'use strict'
// Sends a standard Response or Blob, together with the headers that middleware has set.

const { invalidArgument } = require('../../core/errors')
const { forwardedHeaders, isFetched } = require('../../core/web/fetched')
const { hasLength } = require('../../core/web/head-lines')
const { Pump, cancel } = require('../../core/web/response-pump')
const { doubtfulCoding, mayBeIn } = require('../../core/web/stale-coding')
const { BYTES_TYPE } = require('./payload')

/**
 * The Response's value of a header wins, but for the two that are lists of what each party has to say.
 * @param {import('../../core/exchange/reply-head').ReplyHead} own
 * @param {Headers} headers
 * @param {string} typeLine
 */
function mergedLines(own, headers, typeLine) {
  const head = own.copy()
  for (const [name, value] of headers) head.add(name, value, name !== 'vary')
  return head.serialize(typeLine)
}

/**
 * Throws, with nothing sent, if the Response cannot be.
 * @param {import('../request-context').RequestContext} context
 * @param {Response} response
 */
function sendResponse(context, response) {
  const { exchange, head } = context
  const { body } = response
  if (response.bodyUsed || body?.locked) throw invalidArgument("The Response's body is already read or locked")
  if (exchange.ended) return void (body && cancel(body, context))
  const headers = isFetched(response)
    ? forwardedHeaders(response.headers, body ? (response.headers.get('content-encoding') ?? '') : '')
    : response.headers
  let lines
  try {
    if (exchange.started) throw invalidArgument('A Response cannot be sent once the reply has begun')
    context.setStatus(response.status, response.statusText)
    lines = mergedLines(head, headers, body ? BYTES_TYPE : '')
  } catch (error) {
    if (body) cancel(body, context)
    throw error
  }
  const { status } = head
  if (!body || exchange.method === 'HEAD') {
    exchange.reply(status, lines, '')
    return void (body && cancel(body, context))
  }
  context.isPiping = true
  const coding = doubtfulCoding(lines, body)
  const pump = new Pump(context, body, status, lines)
  if (coding === undefined) return void pump.run(!hasLength(lines))
  const decoded = mergedLines(head, forwardedHeaders(headers, coding), BYTES_TYPE)
  pump.run(!hasLength(lines), (start) => (mayBeIn(start, coding) ? lines : decoded))
}

/**
 * @param {import('../request-context').RequestContext} context
 * @param {Blob} blob
 */
function sendBlob({ res }, blob) {
  if (blob.type !== '' && res.getHeader('content-type') === undefined) res.header('content-type', blob.type)
  res.header('content-length', blob.size).stream(blob.stream())
}

module.exports = { sendBlob, sendResponse }

'use strict'
// A reply that never changes.

const { invalidArgument } = require('../core/errors')
const { checkOptions, integer } = require('../core/options')
const { withDirectAnswer } = require('./routing/direct-routes')
const { JSON_TYPE, isBytes, isStream, toPiece, typeOf } = require('./response/payload')
const { ReplyHead } = require('../core/exchange/reply-head')
const { kContext } = require('./symbols')

/** @type {Record<string, import('../core/options').Rule>} */
const RULES = {
  status: integer(200, 999),
  headers: {
    expects: 'a plain object of names and values',
    accepts: (value) => typeof value === 'object' && value !== null && !(Symbol.iterator in value),
  },
}

/**
 * A copy of the body as it is now, and the line of its type.
 * @param {unknown} body
 * @returns {[string | Uint8Array, string]}
 */
function capture(body) {
  if (body === undefined) return ['', '']
  if (typeof body === 'string') return [body, typeOf(body)]
  if (isBytes(body)) {
    const bytes = Buffer.from(toPiece(body))
    return [bytes, typeOf(bytes)]
  }
  const json = isStream(body) || body instanceof Promise ? undefined : JSON.stringify(body)
  if (json === undefined) throw invalidArgument('fixed() needs a string, bytes, or a value that can be sent as JSON')
  return [json, JSON_TYPE]
}

/**
 * @param {unknown} [body]
 * @param {import('../../index').FixedOptions} [options]
 */
function fixed(body, options = {}) {
  checkOptions(options, RULES)
  const { status = 200, headers = {} } = options
  const [piece, typeLine] = capture(body)
  const fields = Object.entries(headers).map(([name, value]) => ({ name, value: [value].flat() }))
  /** @param {ReplyHead} head */
  const complete = (head) => {
    head.setStatus(status)
    for (const { name, value } of fields) head.add(name, value, true)
    return head.serialize(typeLine)
  }
  const lines = complete(new ReplyHead())
  return withDirectAnswer(
    (_req, res) => void res.status(status)[kContext].exchange.reply(status, complete(res[kContext].head), piece),
    (table, id, guarded) => table.answerFixed(id, guarded, status, lines, piece),
  )
}

module.exports = { fixed }

'use strict'
// `end` for the usual reply: one plain body and no callback. It is an own property of each response,
// so it gives way to a prototype's method that is not Node's, and to Node's for anything unusual.

const { OutgoingMessage } = require('node:http')
const { kContentLength, kHasBody, kHeader, kImplicitHeader, kOutHeaders, unwrapped } = require('../core/node-internals')
const { kReply } = require('./reply')

/** @typedef {import('../core/node-internals').Response} Response */

const { getPrototypeOf } = Object
const nodeEnd = unwrapped('end')
const nodeWrite = OutgoingMessage.prototype.write

/**
 * @this {Response}
 * @param {any[]} args
 * @returns {any}
 */
function end(...args) {
  const inherited = getPrototypeOf(this).end
  /** @type {import('./reply').Reply} */
  const reply = this[kReply]
  const body = args[0] ?? ''
  const isPlain =
    (typeof body === 'string' || body instanceof Uint8Array) &&
    (args[1] === undefined || args[1] === 'utf8') &&
    args[2] === undefined
  if (inherited !== nodeEnd || !isPlain || !reply.isUntouched) return reply.endBy(inherited, args)
  if (!this[kHeader]) {
    const isDeclared = this[kOutHeaders]?.['content-length'] !== undefined
    if (!isDeclared) this[kContentLength] = typeof body === 'string' ? Buffer.byteLength(body) : body.length
    this[kImplicitHeader]()
  }
  reply.endWith(this[kHasBody] ? body : '')
  return this
}

/**
 * Whether whatever is written to it reaches the engine unseen by middleware.
 * @param {any} res
 */
const writesDirectly = (res) => res.end === end && getPrototypeOf(res).end === nodeEnd && res.write === nodeWrite

module.exports = { end, writesDirectly }

'use strict'
// An HTTP/1 reply byte for byte as Node sends it, for the few that hyper would correct or refuse. The engine
// adds nothing to such a reply, and does not compress it.

const { kContentLength, kHeader, kIsLast, kTrailer } = require('../core/node-internals')
const { Framing } = require('./response-head')

const HAS_DATE = /^date:/im

/** @typedef {import('./reply').Reply} Reply */

/** @param {string} lines */
const spelt = (lines) => lines.replace(/:([^\n]*)\n/g, ': $1\r\n')

/** @param {Reply} reply */
function beginVerbatim({ exchange, res, status, framing, ownLength }) {
  const start = res[kHeader].indexOf('\n') + 1
  const own = res[kHeader].slice(start, start + ownLength)
  const date = res.sendDate && !HAS_DATE.test(own) ? `Date:${new Date().toUTCString()}\n` : ''
  const length = framing === Framing.COUNTED ? `Content-Length:${res[kContentLength]}\n` : ''
  const lines = own + date + res[kHeader].slice(start + ownLength) + length
  res[kIsLast] ||= framing === Framing.UNTIL_CLOSE
  exchange.begin(status, res[kIsLast] ? 'Connection:close\n' : '', true)
  exchange.write(Buffer.from(`${res[kHeader].slice(0, start)}${spelt(lines)}\r\n`, 'latin1'))
}

/**
 * @param {Reply} reply
 * @param {string | Uint8Array} piece
 */
function writeVerbatim({ exchange, framing }, piece) {
  if (framing === Framing.CHUNKED) exchange.write(`${Buffer.byteLength(piece).toString(16)}\r\n`)
  exchange.write(piece)
  if (framing === Framing.CHUNKED) exchange.write('\r\n')
}

/** @param {Reply} reply */
function endVerbatim({ exchange, framing, res }) {
  if (framing === Framing.CHUNKED) exchange.write(Buffer.from(`0\r\n${res[kTrailer]}\r\n`, 'latin1'))
  exchange.end()
}

module.exports = { beginVerbatim, writeVerbatim, endVerbatim, HAS_DATE }

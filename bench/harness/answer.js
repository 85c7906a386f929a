'use strict'
// Checks that a server gives the right answer, since a wrong one can be given very quickly.

const { once } = require('node:events')
const http = require('node:http')
const { buffer } = require('node:stream/consumers')
const { isDeepStrictEqual } = require('node:util')
const zlib = require('node:zlib')

/**
 * A string or a pattern is held against the text of the body, and any other value against its JSON.
 * @typedef {{ body: string | RegExp | object, headers?: Record<string, string> }} Answer
 */

/**
 * @param {Answer['body']} expected
 * @param {string} text
 */
function matches(expected, text) {
  if (typeof expected === 'string') return text === expected
  return expected instanceof RegExp ? expected.test(text) : isDeepStrictEqual(JSON.parse(text), expected)
}

/**
 * @param {string} origin
 * @param {import('./load').Request} request
 * @param {Answer} answer
 */
async function checkAnswer(origin, { path, method, headers, body }, answer) {
  const options = { method, headers, agent: false, signal: AbortSignal.timeout(30_000) }
  const [response] = await once(http.request(origin + path, options).end(body), 'response')
  const bytes = await buffer(response)
  const text = String(response.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(bytes) : bytes)
  if (response.statusCode !== 200) throw new Error(`answered ${path} with status ${response.statusCode}`)
  if (!matches(answer.body, text)) throw new Error(`answered ${path} with ${JSON.stringify(text.slice(0, 80))}`)
  for (const [name, value] of Object.entries(answer.headers ?? {})) {
    if (response.headers[name] !== value) throw new Error(`answered ${path} without ${name}: ${value}`)
  }
}

module.exports = { checkAnswer }

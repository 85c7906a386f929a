'use strict'
// Checks that a server gives the right answer, since a wrong one can be given very quickly.

const { once } = require('node:events')
const http = require('node:http')
const https = require('node:https')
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

/** @typedef {{ status?: number, headers: http.IncomingHttpHeaders, bytes: Buffer }} Reply */

/**
 * @param {string} origin
 * @param {import('./load').Request} request
 * @returns {Promise<Reply>}
 */
async function overHttp1(origin, { path, method, headers, body }) {
  // A server over TLS makes its own certificate.
  const options = { method, headers, agent: false, rejectUnauthorized: false, signal: AbortSignal.timeout(30_000) }
  const client = origin.startsWith('https:') ? https : http
  const [response] = await once(client.request(origin + path, options).end(body), 'response')
  return { status: response.statusCode, headers: response.headers, bytes: await buffer(response) }
}

/**
 * @param {string} origin
 * @param {import('./load').Request} request
 * @param {Answer} answer
 * @param {typeof overHttp1} [ask]
 */
async function checkAnswer(origin, request, answer, ask = overHttp1) {
  const [{ path }, { status, headers, bytes }] = [request, await ask(origin, request)]
  const text = String(headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(bytes) : bytes)
  if (status !== 200) throw new Error(`answered ${path} with status ${status}`)
  if (!matches(answer.body, text)) throw new Error(`answered ${path} with ${JSON.stringify(text.slice(0, 80))}`)
  for (const [name, value] of Object.entries(answer.headers ?? {})) {
    if (headers[name] !== value) throw new Error(`answered ${path} without ${name}: ${value}`)
  }
}

module.exports = { checkAnswer }

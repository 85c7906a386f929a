'use strict'
// GET over HTTP/2: h2load for the load, and Node's client to check the answer.

const { once } = require('node:events')
const http2 = require('node:http2')
const { buffer } = require('node:stream/consumers')
const { outputOf } = require('./programs')

/**
 * `pipeline` is the number of streams at a time on each connection. Any failed request fails the run.
 * @type {typeof import('./load').wrk}
 */
async function h2load(origin, { path, headers = {} }, { seconds, connections = 100, pipeline = 1, pinned = true }) {
  const fields = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`])
  const flags = [`-c${connections}`, `-m${pipeline}`, `-D${seconds}`, '--npn-list=h2', ...fields]
  const output = await outputOf(['h2load', ...flags, origin + path], {
    core: pinned ? 'load' : undefined,
    timeout: (seconds + 30) * 1000,
  })
  const [, requests, failed] = /(\d+) succeeded, (\d+) failed/.exec(output) ?? []
  if (failed !== '0') throw new Error(`${failed ?? 'all'} requests failed`)
  return { requests: Number(requests), seconds }
}

/** @type {NonNullable<import('./compare').Plan['ask']>} */
async function overHttp2(origin, { path, headers }) {
  // The server makes its own certificate, and the stream fails if the session does.
  const session = http2.connect(origin, { rejectUnauthorized: false }).on('error', () => {})
  try {
    const stream = session.request({ ':path': path, ...headers }, { signal: AbortSignal.timeout(30_000) })
    const [head] = await once(stream, 'response')
    return { status: head[':status'], headers: head, bytes: await buffer(stream) }
  } finally {
    session.destroy()
  }
}

module.exports = { h2load, overHttp2 }

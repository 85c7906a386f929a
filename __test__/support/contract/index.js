'use strict'
// The contract: what every entry point does over every transport.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { buffer } = require('node:stream/consumers')
const { describe, test } = require('node:test')
const { localhost, pemFiles } = require('../certificates')
const behaviours = require('./behaviours')
const caching = require('./caching')
const entries = require('./entries')

/** Serves `handle`, with any `engine` options, until the test ends, and connects to it. */
async function stage(t, entry, transport, handle, engine) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-contract-'))
  const secure = transport.secure ? { pem: localhost, files: pemFiles(t) } : undefined
  const server = await entries[entry]({ secure, http3: transport.http3, handle, folder, engine })
  const call = transport.connect(t, server.port)
  let closing
  const close = () => (closing ??= server.close())
  t.after(() => close().then(() => fs.rmSync(folder, { recursive: true })))

  /** A whole request and its whole reply. */
  async function ask(line, { headers, body } = {}) {
    const length = body === undefined ? {} : { 'content-length': String(Buffer.byteLength(body)) }
    const request = call(...line.split(' '), { ...length, ...headers })
    request.end(body)
    const response = await request.response
    const bytes = await buffer(response.body)
    return { ...response, bytes, text: bytes.toString() }
  }
  const origin = `${secure ? 'https' : 'http'}://127.0.0.1:${server.port}`
  return { call, ask, close, folder, origin, port: server.port, server: server.server }
}

/** Defines the tests of one entry point. A transport whose client always reads has `isEager`. */
function contract(entry, transports = require('./transports')) {
  for (const transport of transports) {
    const chosen = { ...behaviours.core, ...caching, ...(transport.isEager ? {} : behaviours.backpressure) }
    describe(`${entry} over ${transport.name}`, () => {
      for (const [name, run] of Object.entries(chosen)) {
        test(name, { timeout: 30_000 }, (t) => run((...args) => stage(t, entry, transport, ...args)))
      }
    })
  }
}

module.exports = { contract }

'use strict'
// `exportKeyingMaterial`, compared with what OpenSSL derives at the client's end.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const nodeHttps = require('node:https')
const { test } = require('node:test')
const https = require('unode-rs/https')
const { localhost } = require('../support/certificates')
const { likeNode, serveHttp } = require('../support/node-http')
const { connectSecurely } = require('../support/secure')

const ARGUMENTS = [
  [32, 'EXPORTER-Channel-Binding'],
  [1, 'with an empty context', Buffer.alloc(0)],
  [1000, 'étiquette', new Uint16Array([1, 2, 3]).subarray(1)],
]
const exportsOf = (socket) => ARGUMENTS.map((args) => socket.exportKeyingMaterial(...args).toString('hex'))

for (const options of [
  { ciphers: 'TLS_AES_128_GCM_SHA256' },
  { ciphers: 'TLS_AES_256_GCM_SHA384', ecdhCurve: 'P-521:P-256' },
  { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-CHACHA20-POLY1305' },
  { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES256-GCM-SHA384' },
]) {
  test(`both ends export the same bytes with ${options.ciphers}, also when resumed`, async (t) => {
    const { server, port } = await serveHttp(t, () => {}, { http: https, options: localhost })
    let session
    for (const isResumed of [false, true]) {
      const accepted = once(server, 'secureConnection')
      const wire = await connectSecurely(t, port, { ...options, session })
      const ticket = options.maxVersion ? [wire.socket.getSession()] : once(wire.socket, 'session')
      const [[socket], expected] = [await accepted, exportsOf(wire.socket)]
      assert.deepEqual([exportsOf(socket), socket.isSessionReused()], [expected, isResumed])
      session = (await ticket)[0]
    }
  })
}

test('bad arguments are refused as in Node', async (t) => {
  const calls = [[], [0, 'a'], [1.5, 'a'], [1], [1, 'a', 'text'], [1, 'a', null], [1, 'master secret']]
  const exercise = async ({ server, port }) => {
    const [[socket]] = await Promise.all([
      once(server, 'secureConnection'),
      connectSecurely(t, port, { maxVersion: 'TLSv1.2' }),
    ])
    return calls.map((args) => {
      try {
        return socket.exportKeyingMaterial(...args)
      } catch ({ code }) {
        return code
      }
    })
  }
  await likeNode(t, () => {}, exercise, localhost, [nodeHttps, https])
})

'use strict'

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { ca, localhost } = require('../support/certificates')
const { sleep } = require('../support/client')
const { echo, serveSocket } = require('../support/websocket')

test('over TLS a socket echoes, outlasts a full connection, and closes cleanly', async (t) => {
  const behavior = { ...echo, maxPayloadLength: 16 << 20, maxBackpressure: 0, open: (ws) => ws.subscribe('news') }
  const { app, url, dial } = await serveSocket(t, behavior, { tls: localhost })
  assert.match(url, /^https:/)
  const client = await dial({ ca })
  const large = randomBytes(12 << 20)
  client.pause()
  client.send('small')
  await new Promise((sent) => client.send(large, sent))
  await sleep(100)
  client.resume()
  await client.received(2)
  app.publish('news', 'published')
  await app.close()
  assert.equal((await client.closed)[0], 1001)
  assert.ok(large.equals(client.inbox[1]))
  assert.deepEqual([client.inbox[0], client.inbox[2]], ['small', 'published'])
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App, getIpAddress } = require('unode-rs')
const { serveApp } = require('../support/app')

const CHAIN = '203.0.113.9, 198.51.100.7, 10.1.2.3'

// The option, what the peer at 127.0.0.1 says in X-Forwarded-For, and the address that is believed.
const CASES = [
  [undefined, CHAIN, '127.0.0.1'],
  [0, CHAIN, '127.0.0.1'],
  [true, CHAIN, '203.0.113.9'],
  [true, undefined, '127.0.0.1'],
  [1, CHAIN, '10.1.2.3'],
  [2, CHAIN, '198.51.100.7'],
  [9, CHAIN, '203.0.113.9'],
  [2, ['203.0.113.9', '198.51.100.7, 10.1.2.3'], '198.51.100.7'],
  [['10.0.0.0/8'], CHAIN, '127.0.0.1'],
  [['127.0.0.1'], CHAIN, '10.1.2.3'],
  [['loopback', 'uniquelocal'], CHAIN, '198.51.100.7'],
  [['loopback', 'fd00::/8'], '2001:db8::1, [fd00::2]:443', '2001:db8::1'],
  [['loopback', '10.0.0.0/8'], '203.0.113.9:5000, ::ffff:10.0.0.1', '203.0.113.9'],
  [true, '<script>, 10.1.2.3', '10.1.2.3'],
]

for (const [trustProxy, forwarded, expected] of CASES) {
  test(`trustProxy ${JSON.stringify(trustProxy)} reads ${JSON.stringify(forwarded)} as ${expected}`, async (t) => {
    const { ask } = await serveApp(t, (app) => app.get('/', (req, res) => [req.ip, getIpAddress(req, res)]), {
      trustProxy,
    })
    const headers = { 'x-real-ip': '192.0.2.1', ...(forwarded && { 'x-forwarded-for': forwarded }) }
    assert.deepEqual((await ask('GET /', { headers })).json(), [expected, expected])
  })
}

test('the forwarded protocol is believed only from a trusted peer', async (t) => {
  for (const [trustProxy, expected] of [
    [false, 'http'],
    [['10.0.0.1'], 'http'],
    [['loopback'], 'https'],
  ]) {
    const { ask } = await serveApp(t, (app) => app.get('/', (req) => req.protocol), { trustProxy })
    assert.equal((await ask('GET /', { headers: { 'x-forwarded-proto': 'https' } })).text, expected)
  }
})

test('a value that is no address or range is refused', () => {
  for (const trustProxy of ['yes', -1, 1.5, ['10.0.0.0/33'], ['proxy.example'], [1]]) {
    assert.throws(() => new App({ trustProxy }), { code: 'UNODE_INVALID_OPTION', message: /"trustProxy"/ })
  }
})

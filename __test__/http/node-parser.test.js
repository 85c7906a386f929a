'use strict'
// Connections that go from the engine to Node's own parser keep their limits and their timeouts.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { setTimeout: sleep } = require('node:timers/promises')
const { head } = require('../support/client')
const { handling, likeNode, sending, serveHttp } = require('../support/node-http')

/** The engine leaves this method to Node. */
const ODD = head('M-SEARCH /odd')
const LAST = head('GET /last', { Connection: 'close' })
const statuses = (text) => text.match(/(?<=HTTP\/1\.1 )\d+/g).join()

const logging = handling((req, res, log) => {
  log(req.url)
  res.end()
})

test('the requests that the engine served count towards maxRequestsPerSocket', async (t) => {
  for (const [most, expected] of [
    [2, '200,200,503,503'],
    [3, '200,200,200,503'],
  ]) {
    const setUp = (server, log) => logging(Object.assign(server, { maxRequestsPerSocket: most }), log)
    const exercise = async (served) => statuses(await sending(head('GET /a') + head('GET /b') + ODD + LAST)(served))
    assert.equal((await likeNode(t, setUp, exercise)).outcome, expected)
  }
})

test('handlerTimeout still holds, and the late reply is dropped', async (t) => {
  const setUp = handling((req, res, log) =>
    req.url === '/odd' ? res.end() : res.on('close', () => log('aborted') ?? res.end('late')),
  )
  const served = await serveHttp(t, setUp, { options: { engine: { handlerTimeout: 50 } } })
  assert.match(await sending(ODD + head('GET /never'))(served), / 200 .* 503 .*Retry-After: 1.*\nService Unavailable$/s)
  await served.logged('aborted')
})

for (const [what, text] of Object.entries({
  'a length beside an empty coding': `${head('POST /', { 'Transfer-Encoding': '', 'Content-Length': 5 })}0\r\n\r\n`,
  'two hosts': head('M-SEARCH /', { host: 'other' }),
  'two hosts and an upgrade': head('M-SEARCH /', { host: 'other', Connection: 'Upgrade', Upgrade: 'echo' }),
})) {
  test(`a head with ${what} gets 400, and nothing behind it is served`, async (t) => {
    const served = await serveHttp(t, (server, log) => logging(server, log).on('upgrade', () => log('upgrade')))
    assert.equal(statuses(await sending(text + LAST)(served)), '400')
    assert.deepEqual(served.log, [])
  })
}

test('close spares a slow reply that has a pipelined request behind it', async (t) => {
  const setUp = (server) =>
    server.once('request', (_, first) =>
      server.once('request', (_, second) => {
        second.end('second')
        setImmediate(() => {
          server.close()
          first.end('first')
        })
      }),
    )
  assert.match((await likeNode(t, setUp, sending(head('GET /') + LAST))).outcome, /first.*second$/s)
})

test("that reply's timeout is announced to it", async (t) => {
  const setUp = (server) =>
    server.once('request', (_, first) =>
      server.once('request', (_, second) => {
        first.setTimeout(20, () => first.end('first'))
        second.end('second')
      }),
    )
  assert.match((await likeNode(t, setUp, sending(head('GET /') + LAST))).outcome, /first.*second$/s)
})

test('the wait between requests ends with a head that came in pieces', async (t) => {
  const setUp = handling((req, res) => res.end(`[${req.url} ${req.socket.timeout || 0}]`))
  const { outcome } = await likeNode(t, setUp, async ({ connect }) => {
    const wire = (await connect()).send(head('GET /'))
    await wire.received(']')
    wire.send(ODD.slice(0, 4))
    await sleep(30)
    return (await wire.send(ODD.slice(4)).received(/odd \d+]/)).match(/\[.*]/g)
  })
  assert.deepEqual(outcome, ['[/ 0]', '[/odd 0]'])
})

test('keepAliveTimeout closes a connection whose handler has read the socket', async (t) => {
  const setUp = handling((req, res) => {
    req.socket.on('data', () => {})
    res.end()
  })
  const exercise = async (served) => statuses(await sending(head('GET /'))(served))
  assert.equal((await likeNode(t, setUp, exercise, { keepAliveTimeout: 10 })).outcome, '200')
})

'use strict'
// When each timeout runs and what it does, compared with Node.

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { head, sleep } = require('../support/client')
const { handling, likeNode, sending } = require('../support/node-http')

const CHECKED = { connectionsCheckingInterval: 20 }
const hello = handling((_, res) => res.end('hello'))

describe('timeouts', { concurrency: true }, () => {
  for (const [what, text] of Object.entries({
    silence: '',
    'part of a head': 'GET / HTTP/1.1\r\nHo',
    'part of a head behind a request': `${head('GET /')}GET / HTTP/1.1\r\nHo`,
    'part of a body': head('POST /', { 'Content-Length': 5 }),
  })) {
    test(`requestTimeout answers ${what} with 408`, async (t) => {
      const setUp = handling((req, res) => req.resume().on('end', () => res.end()))
      const options = { ...CHECKED, headersTimeout: 0, requestTimeout: 300, keepAliveTimeout: 0 }
      const lastReply = async (served) => (await sending(text)(served)).split('HTTP/1.1 ').at(-1)
      assert.match((await likeNode(t, setUp, lastReply, options)).outcome, /^408/)
    })
  }

  test('a listener for timeout keeps a connection whose keepAliveTimeout has passed', async (t) => {
    const setUp = (server, log) => hello(server, log).on('timeout', () => log('timeout'))
    const exercise = async ({ connect, logged }) => {
      const wire = (await connect()).send(head('GET /'))
      await logged('timeout')
      await wire.send(head('GET /', { Connection: 'close' })).received(/hello.*hello/s)
    }
    await likeNode(t, setUp, exercise, { keepAliveTimeout: 1 })
  })

  test('server.timeout does not run between requests', async (t) => {
    const setUp = handling((req, res, log) => {
      req.socket.setTimeout(200, () => log('timeout'))
      res.end('hello')
    })
    const exercise = async ({ server, connect }) => {
      const wire = await connect()
      await wire.send(head('GET /')).received('hello')
      server.timeout = 100
      await sleep(500)
      return wire.closed
    }
    assert.deepEqual(await likeNode(t, setUp, exercise, { keepAliveTimeout: 60_000 }), { outcome: false, log: [] })
  })

  test('a client that stops reading trips the timeout of its response', async (t) => {
    const setUp = handling((_, res, log) => res.setTimeout(200, () => log('timeout')).end(Buffer.alloc(64 * 2 ** 20)))
    await likeNode(t, setUp, async ({ connect, logged }) => {
      const wire = await connect()
      wire.send(head('GET /')).socket.pause()
      await logged('timeout')
    })
  })
})

'use strict'
// Requests that cannot be parsed, compared with Node.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { head } = require('../support/client')
const { handling, likeNode, sending, serveHttp } = require('../support/node-http')

const MALFORMED = {
  HPE_INVALID_METHOD: ['\x16\x03\x01 hello\r\n\r\n', head('BREW /'), head('get /')],
  HPE_INVALID_VERSION: ['GET / HTTP/7.1\r\n\r\n'],
  HPE_INVALID_URL: [head('GET /\x01')],
  HPE_INVALID_HEADER_TOKEN: [head('GET /', { 'A B': '1' })],
  HPE_INVALID_CONTENT_LENGTH: [head('POST /', { 'Content-Length': 'many' })],
  HPE_HEADER_OVERFLOW: [head('GET /', { Cookie: 'x'.repeat(20_000) })],
}
const hello = handling((_, res) => res.end('hello'))

for (const [code, requests] of Object.entries(MALFORMED)) {
  test(`${code} gets Node's answer when nobody listens`, async (t) => {
    for (const request of requests) {
      const { outcome } = await likeNode(t, hello, sending(request))
      assert.match(outcome, /^HTTP\/1.1 (400|431)/)
    }
  })

  test(`${code} reaches clientError, whose listener gives the only answer`, async (t) => {
    const setUp = (server, log) =>
      server.on('clientError', (error, socket) => {
        log(error.code, socket.writable, socket.remoteAddress)
        setImmediate(() => socket.end('HTTP/1.1 499 Ours\r\n\r\n'))
      })
    for (const request of requests) {
      const { outcome, log } = await likeNode(t, setUp, sending(request))
      assert.deepEqual([outcome, log], ['HTTP/1.1 499 Ours\r\n\r\n', [[code, true, '127.0.0.1']]])
    }
  })
}

test('a listener can write and destroy, or only destroy, after good requests', async (t) => {
  for (const words of ['', 'last words']) {
    const setUp = (server, log) =>
      hello(server, log).on('clientError', (error, socket) => {
        if (words) socket.write(words)
        socket.destroy(error)
      })
    const wire = await (await serveHttp(t, setUp)).connect()
    await wire.send(head('GET /')).received('hello')
    assert.ok((await wire.send('\0\r\n\r\n').ended()).endsWith(`hello${words}`))
  }
})

test('a malformed request behind a good one is refused after its reply', async (t) => {
  const text = await sending(`${head('GET /')}\0\r\n\r\n`)(await serveHttp(t, hello))
  assert.match(text, /^HTTP\/1.1 200.*helloHTTP\/1.1 400 Bad Request\r\n/s)
})

test('a body that looks like a refusal is sent as it is', async (t) => {
  const body = 'HTTP/1.1 400 Bad Request\r\nname: value\r\n\r\n'
  const setUp = handling((_, res) => {
    res.setHeader('Content-Length', body.length).flushHeaders()
    setTimeout(() => res.end(body), 20)
  })
  assert.equal((await (await serveHttp(t, setUp)).ask('GET /')).text, body)
})

test('an error that destroys a socket reaches clientError', async (t) => {
  const setUp = (server, log) =>
    server
      .on('request', (_, res) => res.destroy(new Error('given up')))
      .on('clientError', ({ message }) => log(message))
  await likeNode(t, setUp, (served) => Promise.all([sending(head('GET /'))(served), served.logged('given up')]))
})

test('a malformed chunk gets 400, and aborts its request', async (t) => {
  const setUp = handling((req, _, log) => req.resume().on('error', ({ code }) => log(code)))
  const served = await serveHttp(t, setUp)
  assert.match(await sending(`${head('POST /', { 'Transfer-Encoding': 'chunked' })}zz\r\n`)(served), /^HTTP\/1.1 400/)
  await served.logged('ECONNRESET')
})

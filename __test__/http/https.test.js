'use strict'
// unode-rs/https, compared with node:https, and its requests over HTTP/2.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http2 = require('node:http2')
const nodeHttps = require('node:https')
const net = require('node:net')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const tls = require('node:tls')
const https = require('unode-rs/https')
const { ca, identity, localhost, pemFiles } = require('../support/certificates')
const { gate, head, until } = require('../support/client')
const { handling, likeNode, normalized, portOf, serveHttp } = require('../support/node-http')
const { askSecurely, connectSecurely, nameShown } = require('../support/secure')

const hello = handling((_, res) => res.end('hello'))
const serveHttps = (t, setUp, options) => serveHttp(t, setUp, { http: https, options: { ...localhost, ...options } })
const likeNodeHttps = (t, setUp, exercise, options) =>
  likeNode(t, setUp, exercise, { ...localhost, ...options }, [nodeHttps, https])

function multiplex(t, port) {
  const session = http2.connect(`https://localhost:${port}`, { ca, host: '127.0.0.1' })
  t.after(() => session.destroy())
  return (path, headers) => session.request({ ':path': path, ...headers })
}

test('the socket tells of the handshake and of the client, as in Node', async (t) => {
  const setUp = (server, log) => {
    let first
    server.on('secureConnection', (socket) => {
      first = socket
    })
    server.on('request', ({ socket }, res) => {
      log(server instanceof tls.Server, socket instanceof tls.TLSSocket, socket === first, socket.encrypted)
      log(socket.authorized, socket.servername, socket.alpnProtocol, socket.remoteAddress, socket.isSessionReused())
      log(socket.getProtocol(), socket.getCipher(), socket.getPeerCertificate().subject?.CN)
      res.end('hello')
    })
  }
  const client = identity('client')
  const exercise = async ({ port }) => {
    const options = { servername: 'localhost', ALPNProtocols: ['http/1.1'], ciphers: 'TLS_AES_128_GCM_SHA256' }
    await askSecurely(port, 'GET /', options)
    const wire = await connectSecurely(t, port, { ...options, ...client })
    return normalized(await wire.send(head('GET /', { Connection: 'close' })).ended())
  }
  const { log } = await likeNodeHttps(t, setUp, exercise, { ca, requestCert: true, rejectUnauthorized: false })
  assert.equal(log.at(-1).at(-1), 'client')
})

test('upgrades, interim replies and clientError work over TLS', async (t) => {
  const setUp = (server) =>
    server
      .on('request', (_, res) => res.writeProcessing(() => res.end('hello')))
      .on('upgrade', (_, socket) => socket.pipe(socket).write('ready;'))
      .on('clientError', (_, socket) => socket.end('refused'))
  await likeNodeHttps(t, setUp, async ({ port }) => {
    const [tunnel, plain] = [await connectSecurely(t, port), await connectSecurely(t, port)]
    await tunnel.send(head('GET /', { Connection: 'Upgrade', Upgrade: 'echo' })).received('ready;')
    tunnel.socket.end('x'.repeat(2 ** 20))
    await plain.send(head('GET /')).received('hello')
    return [await tunnel.ended(), normalized(await plain.send('\0\r\n\r\n').ended())]
  })
})

test('setSecureContext and addContext change the certificates of new connections', async (t) => {
  const [renewed, named] = [identity('renewed'), identity('named.test')]
  const { outcome } = await likeNodeHttps(t, hello, async ({ server, port }) => {
    const before = await nameShown(t, port)
    server.setSecureContext(renewed)
    server.addContext('named.test', named)
    return [before, await nameShown(t, port), await nameShown(t, port, { servername: 'named.test' })]
  })
  assert.deepEqual(outcome, ['localhost', 'renewed', 'named.test'])
})

test("the engine's own TLS options are taken", async (t) => {
  const { port } = await serveHttp(t, hello, { http: https, options: { engine: { tls: pemFiles(t) } } })
  assert.equal((await askSecurely(port, 'GET /')).text, 'hello')
  const [error] = await once(https.createServer({ engine: { tls: {} } }).listen(0, '127.0.0.1'), 'error')
  assert.equal(error.code, 'UNODE_INVALID_TLS')
})

test('HTTP/2 is offered unless ALPNProtocols leaves it out', async (t) => {
  for (const [ALPNProtocols, chosen] of [
    [undefined, 'h2'],
    [['http/1.1'], 'http/1.1'],
  ]) {
    const { port } = await serveHttps(t, hello, { ALPNProtocols })
    const { socket } = await connectSecurely(t, port, { ALPNProtocols: ['h2', 'http/1.1'] })
    assert.equal(socket.alpnProtocol, chosen)
  }
})

test('the streams of one connection end in any order', async (t) => {
  const waiting = []
  const setUp = handling(async (req, res, log) => {
    const body = await text(req)
    res.on('close', () => log(res.writableFinished))
    waiting.push({ socket: req.socket, end: () => res.write(req.httpVersion, () => res.end(body, () => {})) })
  })
  const { port, log } = await serveHttps(t, setUp)
  const request = multiplex(t, port)
  const bodies = ['a', 'b'.repeat(100_000), 'c']
  const replies = bodies.map((body) => text(request('/', { ':method': 'POST' }).end(body)))
  await until(() => waiting.length === 3)
  assert.equal(new Set(waiting.map(({ socket }) => socket.remotePort)).size, 1)
  for (const { end } of waiting.reverse()) end()
  assert.deepEqual(
    await Promise.all(replies),
    bodies.map((body) => `2.0${body}`),
  )
  await until(() => log.length === 3)
  assert.deepEqual(log, [true, true, true])
})

test('a body of unknown length is announced as it is in HTTP/1', async (t) => {
  const { port } = await serveHttps(
    t,
    handling((req, res) => res.end(`${req.headers['transfer-encoding']}`)),
  )
  const request = multiplex(t, port)
  assert.equal(await text(request('/', { ':method': 'POST' }).end('body')), 'chunked')
  assert.equal(await text(request('/')), 'undefined')
})

test('a stream that is reset or destroyed costs the others nothing', async (t) => {
  const release = gate()
  const setUp = handling((req, res, log) => {
    res.on('close', () => log(`closed ${req.url}`))
    if (req.url === '/survivor') release.then(() => res.end('alive'))
    if (req.url === '/response') res.destroy()
    if (req.url === '/request') req.destroy()
    if (req.url === '/reset') req.on('error', ({ code }) => log(code))
    log(req.url)
  })
  const served = await serveHttps(t, setUp)
  const request = multiplex(t, served.port)
  const survivor = text(request('/survivor'))
  for (const path of ['/response', '/request']) {
    await assert.rejects(text(request(path)))
    await served.logged(`closed ${path}`)
  }
  const reset = request('/reset').on('error', () => {})
  await served.logged('/reset')
  reset.close(http2.constants.NGHTTP2_CANCEL)
  await Promise.all([served.logged('closed /reset'), served.logged('ECONNRESET')])
  release.open()
  assert.equal(await survivor, 'alive')
})

test('a failed handshake reaches tlsClientError, and then clientError', async (t) => {
  const setUp = (server, log) =>
    server
      .on('tlsClientError', ({ code }, socket) => log(code, socket.remoteAddress, socket.writable))
      .on('clientError', ({ code }) => log(code))
  const served = await serveHttps(t, setUp)
  const impatient = await serveHttps(t, setUp, { handshakeTimeout: 50 })
  for (const [{ connect, logged, log }, act, code] of [
    [served, (wire) => wire.send(head('GET /')), 'ERR_SSL_HANDSHAKE_FAILURE'],
    [served, (wire) => wire.socket.end(), 'ECONNRESET'],
    [impatient, () => {}, 'ERR_TLS_HANDSHAKE_TIMEOUT'],
  ]) {
    act(await connect())
    await logged(code)
    assert.deepEqual(log.at(-1), [code, '127.0.0.1', false])
  }
})

test('sendDate holds over HTTP/2', async (t) => {
  const setUp = handling((req, res) => Object.assign(res, { sendDate: req.url === '/dated' }).end())
  const request = multiplex(t, (await serveHttps(t, setUp)).port)
  const hasDate = async (path) => 'date' in (await once(request(path).resume(), 'response'))[0]
  assert.deepEqual([await hasDate('/dated'), await hasDate('/undated')], [true, false])
})

const passesDescriptors = { skip: process.platform === 'win32' }

test("the engine's certificate is served though Node listens", passesDescriptors, async (t) => {
  const listener = net.createServer()
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const server = https.createServer({ engine: { tls: localhost } }, (_, res) => res.end('hello'))
  const port = await portOf(t, server.listen(listener))
  assert.equal((await askSecurely(port, 'GET /')).text, 'hello')
})

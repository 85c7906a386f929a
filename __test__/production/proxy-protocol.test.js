'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const net = require('node:net')
const tls = require('node:tls')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { ca, localhost } = require('../support/certificates')
const { Wire, connect, head, sleep } = require('../support/client')
const { scrapeUntil } = require('../support/monitor')

const V1 = 'PROXY TCP4 192.0.2.1 198.51.100.2 12345 443\r\n'
const v2 = (hex) => Buffer.from(`0d0a0d0a000d0a515549540a${hex.replaceAll(' ', '')}`, 'hex').toString('latin1')
const IPV4 = 'c0000201 c6336402 3039 01bb'
const request = (headers) => head('GET /', { Connection: 'close', ...headers })
const bodyOf = (text) => text.split('\r\n\r\n').at(-1)
const tellAddress = (app) => app.get('/', (req) => req.ip)

async function answerTo(t, port, text) {
  return (await connect(t, port)).send(text).ended()
}

test("both versions name the client, and a balancer's own connection keeps its address", async (t) => {
  const { port } = await serveApp(t, tellAddress, { proxyProtocol: ['loopback'] })
  for (const [header, address] of [
    [V1, '192.0.2.1'],
    ['PROXY TCP6 2001:db8::1 ::1 1 2\r\n', '2001:db8::1'],
    ['PROXY UNKNOWN\r\n', '127.0.0.1'],
    [v2(`21 11 000c ${IPV4}`), '192.0.2.1'],
    [v2(`21 11 4e2f ${IPV4} 04 4e20 ${'00'.repeat(20_000)}`), '192.0.2.1'],
    [v2(`20 11 000c ${IPV4}`), '127.0.0.1'],
  ]) {
    assert.equal(bodyOf(await answerTo(t, port, header + request())), address)
  }
})

test('a header may arrive byte by byte, and holds for every request and body after it', async (t) => {
  const setUp = (app) => tellAddress(app).post('/', async (req) => `[${req.ip} ${(await req.text()).length}]`)
  const { connect } = await serveApp(t, setUp, { proxyProtocol: true })
  const wire = await connect()
  for (const byte of V1.slice(0, -1)) await sleep(1, wire.send(byte))
  wire.send(`\n${head('POST /', { 'Content-Length': 50_000 })}${'x'.repeat(50_000)}${request()}`)
  assert.match(await wire.ended(), /\[192.0.2.1 50000].*\r\n192.0.2.1$/s)
})

test('a listed peer without a proper header is closed and counted', async (t) => {
  const options = { proxyProtocol: 1, headersTimeout: 500, monitor: { port: 0 } }
  const { app, port } = await serveApp(t, tellAddress, options)
  const wrong = [
    '',
    'PROXY TCP4 nobody ::1 1 2\r\n',
    V1.replace('\r', ''),
    `PROXY ${'1'.repeat(200)}`,
    v2('31 11 0000'),
  ]
  for (const header of wrong) assert.equal(await answerTo(t, port, header + request()), '')
  assert.equal(await answerTo(t, port, 'PROXY TCP4 192.'), '')
  await scrapeUntil(
    app.monitorAddress().port,
    ({ sum }) => sum('unode_refusals_total', { cause: 'proxy_header' }) === 6,
  )
  assert.equal(await (await app.request('/')).text(), '127.0.0.1')
})

test('any other peer is served as it is, and its header is a bad request', async (t) => {
  for (const proxyProtocol of [['10.0.0.0/8', '::1', '127.0.0.2'], false, 0]) {
    const { port, ask } = await serveApp(t, tellAddress, { proxyProtocol })
    assert.equal((await ask('GET /')).text, '127.0.0.1')
    assert.match(await answerTo(t, port, V1 + request()), /^HTTP\/1.1 400/)
  }
  assert.throws(() => new App({ proxyProtocol: ['anyone'] }), {
    code: 'UNODE_INVALID_OPTION',
    message: /proxyProtocol/,
  })
})

test('trustProxy starts from the client that the header names', async (t) => {
  const { port } = await serveApp(t, tellAddress, { proxyProtocol: ['127.0.0.1'], trustProxy: ['loopback'] })
  assert.equal(bodyOf(await answerTo(t, port, V1 + request({ 'X-Forwarded-For': '203.0.113.9' }))), '192.0.2.1')
})

test("the sockets of /http and /https have the header's addresses from the start", async (t) => {
  for (const name of ['http', 'https']) {
    const options = { ...(name === 'https' && localhost), engine: { proxyProtocol: true } }
    const server = require(`unode-rs/${name}`).createServer(options, ({ socket }, res) => {
      res.end([socket.remoteAddress, socket.remotePort, socket.localAddress, socket.localPort].join())
    })
    t.after(() => server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const connected = once(server, 'connection').then(([socket]) => socket.remoteAddress)
    const socket = net.connect(server.address().port, '127.0.0.1')
    await new Promise((resolve) => socket.write(V1, resolve))
    const wire = new Wire(name === 'https' ? tls.connect({ socket, ca, servername: 'localhost' }) : socket)
    assert.equal(bodyOf(await wire.send(request()).ended()), '192.0.2.1,12345,198.51.100.2,443')
    assert.equal(await connected, '192.0.2.1')
  }
})

test("a socket that an upgrade hands over keeps the header's address", async (t) => {
  const server = require('unode-rs/http').createServer({ engine: { proxyProtocol: true } })
  server.on('upgrade', (_req, socket) => socket.once('data', () => socket.end(socket.remoteAddress)).write('switched '))
  t.after(() => server.close())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const wire = (await connect(t, server.address().port)).send(
    V1 + head('GET /', { Connection: 'Upgrade', Upgrade: 'echo' }),
  )
  await wire.received('switched ')
  assert.equal(await wire.send('who').ended(), 'switched 192.0.2.1')
})

'use strict'
// Behind a real HAProxy that passes TCP on, and names the client in a PROXY header.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http2 = require('node:http2')
const net = require('node:net')
const path = require('node:path')
const tls = require('node:tls')
const { test } = require('node:test')
const { serveApp } = require('../../support/app')
const { ca, localhost } = require('../../support/certificates')
const { ask, until } = require('../../support/client')
const { temporaryFolder } = require('../../support/folder')
const { freePort } = require('../../support/ports')
const { runProgram } = require('../../support/program')
const { dial, text } = require('../../support/websocket')

/** Another address of loopback than the one from which HAProxy connects. */
const CLIENT = '127.0.0.9'

async function serveBehindProxy(t, keyword, options) {
  const setUp = (app) => {
    app.get('/', (req) => req.ip).websocket('/', { open: (ws) => ws.send(text(ws.getRemoteAddressAsText())) })
  }
  const [backend, port] = [await serveApp(t, setUp, { proxyProtocol: ['127.0.0.1'], ...options }), await freePort()]
  const config = `
defaults
  mode tcp
  timeout connect 30s
  timeout client 30s
  timeout server 30s
listen app
  bind 127.0.0.1:${port}
  server one 127.0.0.1:${backend.port} ${keyword} check
`
  const file = path.join(temporaryFolder(t, { 'haproxy.cfg': config }), 'haproxy.cfg')
  const program = runProgram(t, ['-db', '-f', file], { launcher: ['/usr/sbin/haproxy'] })
  await until(async () => {
    assert.equal(program.exit, null, program.output)
    const probe = net.connect(port, '127.0.0.1')
    return once(probe, 'connect').then(
      () => probe.destroy(),
      () => false,
    )
  })
  return port
}

for (const keyword of ['send-proxy', 'send-proxy-v2 proxy-v2-options crc32c']) {
  test(`${keyword}: HTTP/1 and WebSockets`, async (t) => {
    const port = await serveBehindProxy(t, keyword)
    assert.equal((await ask(port, 'GET /', { localAddress: CLIENT })).text, CLIENT)
    const client = await dial(t, `http://127.0.0.1:${port}`, { localAddress: CLIENT })
    assert.deepEqual(await client.received(1), [CLIENT])
  })

  test(`${keyword}: HTTP/2 over TLS that the engine ends`, async (t) => {
    const port = await serveBehindProxy(t, keyword, { tls: localhost })
    const target = { port, host: '127.0.0.1', localAddress: CLIENT, ca, servername: 'localhost', ALPNProtocols: ['h2'] }
    const session = http2.connect(`https://localhost:${port}`, { createConnection: () => tls.connect(target) })
    const body = await session.request({ ':path': '/' }).end().toArray()
    session.destroy()
    assert.equal(body.join(''), CLIENT)
  })
}

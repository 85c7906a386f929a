'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { test } = require('node:test')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { ask, gate, head, sleep } = require('../support/client')

function helloApp(t) {
  const app = new App().get('/', (req) => `from ${req.ip}`)
  t.after(() => app.close())
  return app
}

const hasIpv6 = Object.values(os.networkInterfaces()).some((list) => list.some(({ address }) => address === '::1'))

test('listen gives the address, to its callback too, and serves IPv4 and IPv6', async (t) => {
  let told
  const address = await helloApp(t).listen(0, (given) => {
    told = given
  })
  assert.deepEqual([told, address.url], [address, `http://localhost:${address.port}`])
  assert.equal((await ask(address.port, 'GET /')).text, 'from 127.0.0.1')
  if (hasIpv6) assert.equal((await ask(address.port, 'GET /', { host: '::1' })).text, 'from ::1')
})

test('a host name is looked up', async (t) => {
  const { url } = await helloApp(t).listen({ port: '0', host: 'localhost' })
  assert.match(await (await fetch(url)).text(), /^from (127\.0\.0\.1|::1)$/)
})

test('a Unix socket is served, and removed by close', { skip: process.platform === 'win32' }, async (t) => {
  const [app, socketPath] = [helloApp(t), path.join(os.tmpdir(), `unode-${process.pid}.sock`)]
  await app.listen({ path: socketPath })
  assert.equal((await ask(0, 'GET /', { socketPath })).text, 'from ')
  await app.close()
  assert.equal(fs.existsSync(socketPath), false)
})

test('a busy port, a second listen and a wrong target reject', async (t) => {
  const { app, port } = await serveApp(t, () => {})
  await assert.rejects(new App().listen({ port, host: '127.0.0.1' }), { code: 'EADDRINUSE' })
  await assert.rejects(app.listen(0), { code: 'UNODE_ALREADY_LISTENING' })
  for (const target of [undefined, 70_000, 'http', {}, { prot: 1 }])
    await assert.rejects(new App().listen(target), TypeError)
})

test('close stops accepting, drops idle and silent connections, and lets a request finish', async (t) => {
  const [arrived, released] = [gate(), gate()]
  const slow = () => {
    arrived.open()
    return released
  }
  const { app, port, connect } = await serveApp(t, (app) => app.get('/', () => 'quick').get('/slow', slow))
  const [idle, silent, busy] = [await connect(), await connect(), await connect()]
  await idle.send(head('GET /')).received('quick')
  busy.send(head('GET /slow'))
  await arrived
  const closed = app.close({ timeout: Infinity })
  await Promise.all([idle.ended(), silent.ended()])
  await assert.rejects(ask(port, 'GET /'), { code: 'ECONNREFUSED' })
  assert.equal(await Promise.race([closed, sleep(20, 'waiting')]), 'waiting')
  released.open('finished')
  assert.match(await busy.ended(), /connection: close.*finished$/s)
  await closed
})

test('close cuts off what outlasts its timeout, and the App can listen again', async (t) => {
  const arrived = gate()
  const { app, port, connect } = await serveApp(t, (app) =>
    app.get('/', () => 'again').get('/hang', (req) => arrived.open({ signal: req.signal })),
  )
  const wire = (await connect()).send(head('GET /hang'))
  const { signal } = await arrived
  await app.close({ timeout: 20 })
  assert.deepEqual([await wire.ended(), signal.aborted], ['', true])
  await app.listen({ port, host: '127.0.0.1' })
  assert.equal((await ask(port, 'GET /')).text, 'again')
})

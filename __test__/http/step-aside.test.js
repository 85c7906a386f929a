'use strict'
// A server with a setting that the engine lacks is served by Node.

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const { once } = require('node:events')
const nodeHttp = require('node:http')
const net = require('node:net')
const path = require('node:path')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const { promisify } = require('node:util')
const express = require('unode-rs/express')
const http = require('unode-rs/http')
const { ask, gate } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { handling, likeNode, portOf, sending } = require('../support/node-http')
const { sayWhoServes, warningsOf } = require('../support/step-aside')

const whoServes = async (where) => text((await once(nodeHttp.get({ ...where, agent: false }), 'response'))[0])

test('insecureHTTPParser lets in what it does in Node, with one warning', async (t) => {
  const warnings = warningsOf(t)
  const request = sending('GET / HTTP/1.1\r\nHost: a\r\nOdd: \x01\r\nConnection: close\r\n\r\n')
  const { outcome } = await likeNode(t, handling(sayWhoServes), request, { insecureHTTPParser: true })
  assert.match(outcome, /200 OK.*node$/s)
  assert.deepEqual(warnings, [`The engine has no "insecureHTTPParser", so Node's own code serves this server.`])
})

test('a setting that is off keeps the server on the engine', async (t) => {
  const warnings = warningsOf(t)
  const server = Object.assign(http.createServer({ insecureHTTPParser: false }, sayWhoServes), { blockList: null })
  assert.equal(await whoServes({ port: await portOf(t, server.listen(0)) }), 'engine')
  assert.deepEqual(warnings, [])
})

test('a server with engine options throws instead, naming both', () => {
  const message = /"insecureHTTPParser".*"engine\.compression"/
  const engine = { compression: true }
  assert.throws(() => http.createServer({ insecureHTTPParser: true, engine }), {
    code: 'UNODE_INVALID_OPTION',
    message,
  })
  const server = http.createServer({ engine })
  assert.throws(() => Object.assign(server, { blockList: new net.BlockList() }), /"blockList".*"engine\.compression"/)
  assert.equal(server.blockList, undefined)
})

test('a listening server moves to Node, keeps its address, and closes after its last reply', async (t) => {
  warningsOf(t)
  const [arrived, release, events] = [gate(), gate(), []]
  const server = http.createServer(async (req, res) => {
    if (req.url === '/slow') {
      arrived.open()
      await release
    }
    sayWhoServes(req, res)
  })
  for (const event of ['listening', 'close']) server.on(event, () => events.push(event))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const address = server.address()
  const slow = ask(address.port, 'GET /slow')
  await arrived
  server.blockList = new net.BlockList()
  assert.deepEqual([server.address(), server.listening], [address, true])
  assert.equal((await ask(address.port, 'GET /')).text, 'node')
  server.close()
  await assert.rejects(ask(address.port, 'GET /'))
  assert.deepEqual(events, ['listening'])
  release.open()
  const [reply] = await Promise.all([slow, once(server, 'close')])
  assert.deepEqual([reply.text, events], ['engine', ['listening', 'close']])
})

test('a server may step aside just after any kind of listen', async (t) => {
  warningsOf(t)
  const socketPath = path.join(temporaryFolder(t), 'socket')
  for (const args of [[0], [0, 'localhost'], ...(process.platform === 'win32' ? [] : [[socketPath]])]) {
    const server = http.createServer(sayWhoServes).listen(...args)
    let announced = 0
    server.on('listening', () => announced++).insecureHTTPParser = true
    const port = await portOf(t, server)
    const where = port ? { port, host: args[1] } : { socketPath }
    assert.deepEqual([await whoServes(where), await whoServes(where), announced], ['node', 'node', 1])
  }
})

test('Express steps aside too, unless it has native WebSockets', async (t) => {
  warningsOf(t)
  const app = express().use(sayWhoServes)
  const server = app.listen(0)
  const port = await portOf(t, server)
  server.insecureHTTPParser = true
  assert.equal(await whoServes({ port }), 'node')
  assert.throws(() => app.websocket('/', {}), /"insecureHTTPParser".*app\.websocket\(\)/)

  const needy = express().websocket('/', {}).listen(0)
  await portOf(t, needy)
  assert.throws(() => Object.assign(needy, { insecureHTTPParser: true }), /app\.websocket\(\)/)
})

test('--insecure-http-parser leaves the preload’s servers to Node', async () => {
  const flags = ['--insecure-http-parser', '-r', 'unode-rs/register', '-e', "require('node:http').createServer()"]
  const { stderr } = await promisify(execFile)(process.execPath, flags, { cwd: path.join(__dirname, '../..') })
  assert.match(stderr, /UNODE_LEFT_ON_NODE.*--insecure-http-parser/)
})

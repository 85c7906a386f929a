'use strict'
// The traffic from which a profile is made, for the package in the folder that is named. Code that it
// does not reach is optimised for size, so it visits every protocol, roughly by how much each is used.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const http2 = require('node:http2')
const https = require('node:https')
const { createRequire } = require('node:module')
const path = require('node:path')
const { root } = require('../run')

const fromProject = createRequire(path.join(root, 'package.json'))
const fromPackage = createRequire(path.resolve(process.argv[2], 'package.json'))
/** @type {typeof import('../../index')} */
const { App, serveStatic } = fromPackage('unode-rs')
/** @type {typeof http} */
const ourHttp = fromPackage('unode-rs/http')
const WebSocket = fromProject('ws')
const { localhost } = fromProject('./__test__/support/certificates')

const HOST = '127.0.0.1'
const CLIENTS = 50
const BROWSER = {
  'User-Agent': 'Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0',
  Accept: '*/*',
  'Accept-Language': 'de,en;q=0.7',
  Cookie: 'session=5f2b8c1d9e7a4b36; consent=1',
  'X-Request-Id': 'c0ffee',
}
const ROWS = Array.from({ length: 200 }, (_, id) => ({ id, name: `Row ${id * 7919}`, score: Math.sqrt(id) }))

/**
 * Runs `act` so many times, from all the clients at once.
 * @param {number} times
 * @param {(client: number) => Promise<unknown>} act
 */
const repeat = (times, act) =>
  Promise.all(
    Array.from({ length: CLIENTS }, async (_, client) => {
      for (let done = 0; done < times; done += CLIENTS) await act(client)
    }),
  )

/**
 * @param {number} times
 * @param {string} url
 * @param {http.RequestOptions & { body?: string }} [options]
 */
async function ask(times, url, { body, ...options } = {}) {
  const { Agent, request } = url.startsWith('https') ? https : http
  const agent = new Agent({ keepAlive: true, rejectUnauthorized: false })
  await repeat(times, async () => {
    const [response] = await once(
      request(url, { agent, method: body ? 'POST' : 'GET', ...options }).end(body),
      'response',
    )
    assert.equal(response.statusCode, 200, url)
    await once(response.resume(), 'end')
  })
  agent.destroy()
}

/** @param {import('../../index').AppOptions} options */
async function serve(options) {
  const app = new App(options)
  app.get('/', () => 'Welcome')
  app.get('/teams/:team/members/:member', (req) => req.params)
  app.get('/rows', () => ROWS)
  app.get('/pieces', (_req, res) => res.stream(pieces()))
  app.get('/docs/*', serveStatic(root))
  app.post('/', async (req) => String((await req.bytes()).length))
  app.websocket('/', {
    open: (ws) => ws.subscribe('all'),
    message: (ws, message, isBinary) => (isBinary ? app.publish('all', message) : ws.send(message, false)),
  })
  const { port } = await app.listen({ port: 0, host: HOST })
  return { app, origin: `${options.tls ? 'https' : 'http'}://${HOST}:${port}` }
}

async function* pieces() {
  for (const row of ROWS.slice(0, 10)) yield JSON.stringify(row)
}

async function trainPlain() {
  const { app, origin } = await serve({})
  await ask(60_000, origin)
  await ask(60_000, `${origin}/teams/blue/members/12?page=2`, { headers: BROWSER })
  await ask(30_000, origin, { headers: BROWSER, body: JSON.stringify(ROWS[1]) })
  await ask(10_000, `${origin}/docs/architecture.md`, { headers: BROWSER })
  await ask(5000, `${origin}/pieces`)
  await ask(5000, `${origin}/rows`)
  await ask(5000, origin, { headers: { Connection: 'close' } })
  await ask(500, origin, { body: 'x'.repeat(500_000) })

  const sockets = Array.from({ length: CLIENTS }, () => new WebSocket(origin.replace('http', 'ws')))
  await Promise.all(sockets.map((socket) => once(socket, 'open')))
  /** @param {string | Buffer} message */
  const exchange = (message) => (/** @type {number} */ client) => {
    sockets[client].send(message)
    return once(sockets[client], 'message')
  }
  await repeat(40_000, exchange(JSON.stringify(ROWS[2])))
  await repeat(1000, exchange(Buffer.from('to everyone')))
  await app.close()
}

async function trainCompression() {
  const { app, origin } = await serve({ compression: true })
  await ask(10_000, origin, { headers: { 'Accept-Encoding': 'gzip, br' } })
  for (const coding of ['gzip', 'br', 'zstd'])
    await ask(100, `${origin}/rows`, { headers: { 'Accept-Encoding': coding } })
  await app.close()
}

async function trainSecure() {
  const { app, origin } = await serve({ tls: localhost })
  await ask(20_000, origin, { headers: BROWSER })
  await ask(500, origin, { headers: { Connection: 'close' } })
  const session = http2.connect(origin, { rejectUnauthorized: false })
  await repeat(30_000, () => once(session.request({ ':path': '/', ...BROWSER }).resume(), 'end'))
  session.close()
  await app.close()
}

async function trainNodeApi() {
  let served = 0
  const server = ourHttp.createServer((_req, res) => {
    res.setHeader('Content-Type', 'text/html').setHeader('ETag', `"${served++}"`).end('<p>Welcome</p>')
  })
  await once(server.listen(0, HOST), 'listening')
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address())
  await ask(40_000, `http://${HOST}:${port}`, { headers: BROWSER })
  server.close()
}

trainPlain().then(trainCompression).then(trainSecure).then(trainNodeApi)

'use strict'
// Koa, Fastify, supertest and pino-http.

const assert = require('node:assert/strict')
const { Readable } = require('node:stream')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const fastify = require('fastify')
const Koa = require('koa')
const { pinoHttp } = require('pino-http')
const supertest = require('supertest')
const { ask, connect, head, until } = require('../../support/client')
const { comparable, likeNode } = require('./sides')

const JSON_BODY = { headers: { 'Content-Type': 'application/json' }, body: '{"city":"Łódź"}' }
const PLAIN = { withExpress: false }

async function askAll(port, lines) {
  const replies = []
  for (const line of lines) replies.push(comparable(await ask(port, line, line.startsWith('POST') ? JSON_BODY : {})))
  return replies
}

test('Koa', async (t) => {
  const scenario = async ({ serve }) => {
    const app = Object.assign(new Koa(), { silent: true })
    app.use(async (ctx) => {
      ctx.cookies.set('seen', 'yes')
      if (ctx.path === '/json') ctx.body = { query: ctx.query, ip: ctx.ip, protocol: ctx.protocol }
      if (ctx.path === '/echo') ctx.body = await text(ctx.req)
      if (ctx.path === '/stream') ctx.body = Readable.from(['a', 'b'.repeat(300_000)])
      if (ctx.path === '/away') ctx.redirect('/json')
      if (ctx.path === '/empty') ctx.body = null
      if (ctx.path === '/fail') ctx.throw(409, 'taken')
    })
    const lines = ['GET /json?a=1', 'HEAD /json', 'POST /echo', 'GET /stream', 'GET /away', 'GET /empty', 'GET /fail']
    return askAll((await serve(app.callback())).port, lines)
  }
  const replies = await likeNode(t, scenario, PLAIN)
  assert.deepEqual(
    replies.map(({ status }) => status),
    [200, 200, 200, 200, 302, 204, 409],
  )
})

test('Fastify, through serverFactory', async (t) => {
  const scenario = async ({ http, watch }) => {
    const seen = []
    const app = fastify({ serverFactory: (handler) => watch(http.createServer(handler)), forceCloseConnections: true })
    app.addHook('onResponse', async (request, reply) => void seen.push(`${request.url} ${reply.statusCode}`))
    app.addHook('onRequestAbort', async (request) => void seen.push(`${request.url} aborted`))
    app.post('/echo', async (request) => ({ ...request.body, ip: request.ip }))
    app.get('/stream', (_, reply) => reply.type('text/plain').send(Readable.from(['a', 'b'.repeat(300_000)])))
    app.get('/trailer', (_, reply) => reply.trailer('x-sum', async () => '7').send('body'))
    app.get('/fail', () => Promise.reject(new Error('failed')))
    app.get('/wait', () => new Promise(() => seen.push('waiting')))
    await app.listen({ port: 0, host: '127.0.0.1' })
    const { port } = app.server.address()

    const replies = await askAll(port, ['POST /echo', 'GET /stream', 'GET /trailer', 'GET /fail', 'GET /none'])
    const malformed = await (await connect(t, port)).send('\0\r\n\r\n').ended()
    const leaver = (await connect(t, port)).send(head('GET /wait'))
    await until(() => seen.includes('waiting'))
    leaver.socket.destroy()
    await until(() => seen.includes('/wait aborted'))
    await app.close()
    return { replies, malformed, seen: seen.sort(), listening: app.server.listening }
  }
  const { malformed } = await likeNode(t, scenario, PLAIN)
  assert.match(malformed, /"message":"Client Error"/)
})

test('supertest, given a server that it must start and close, or one that listens', async (t) => {
  const outcome = await likeNode(t, async ({ express, http, serve, watch }) => {
    const app = express().use(express.json())
    app.post('/login', (req, res) => res.cookie('user', req.body.name).sendStatus(201))
    app.get('/me', (req, res) => res.json({ cookie: req.get('cookie') }))
    const outcomes = []
    for (const server of [watch(http.createServer(app)), (await serve(app)).server]) {
      const agent = supertest.agent(server)
      await agent.post('/login').send({ name: 'reader' }).expect(201, 'Created')
      outcomes.push((await agent.get('/me').expect('Content-Type', /json/)).body, server.listening)
    }
    return outcomes
  })
  assert.deepEqual(outcome, [{ cookie: 'user=reader' }, false, { cookie: 'user=reader' }, true])
})

test('pino-http logs completed, failed and aborted requests', async (t) => {
  const lines = await likeNode(t, async ({ express, serve }) => {
    const lines = []
    const destination = { write: (line) => lines.push(JSON.parse(line)) }
    const app = express().use(pinoHttp({ base: null, timestamp: false }, destination))
    app.get('/ok', (_, res) => res.json({ ok: true })).get('/fail', (_, res) => res.sendStatus(500))
    app.get('/wait', (req) => req.log.info('waiting'))
    const { port } = await serve(app)
    const wire = await connect(t, port)
    for (const [index, path] of ['/ok?a=1', '/fail', '/wait'].entries()) {
      wire.send(head(`GET ${path}`))
      await until(() => lines.length > index)
    }
    const { localPort } = wire.socket
    wire.socket.destroy()
    await until(() => lines.length === 4)
    return lines.map(({ msg, req, res }) => ({ msg, res, req: { ...req, remotePort: req.remotePort === localPort } }))
  })
  assert.deepEqual(
    lines.map(({ msg }) => msg),
    ['request completed', 'request errored', 'waiting', 'request aborted'],
  )
})

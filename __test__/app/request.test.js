'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { inspect } = require('node:util')
const unode = require('unode-rs')
const { serveApp } = require('../support/app')
const { head } = require('../support/client')
const { seeded } = require('../support/random')

test("req answers to uNode's names", async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.put('/a/:x/:y', (req, res) => [
      [req.method, req.getMethod(), req.path, req.getUrl(), req.ip],
      [req.getQuery(), req.getQuery('q'), req.getQueryParams(), unode.getQueryParams(req)],
      [req.getParameter(1), req.getParameter('x'), req.getParameter('toString') === undefined],
      [req.getHeader('X-ONE'), req.getHeader('missing'), req.getHeader('x-one:1\nhost')],
      [Buffer.from(res.getRemoteAddressAsText()).toString(), unode.getIpAddress(req, res)],
    ]),
  )
  const query = { q: 'c', é: '' }
  assert.deepEqual((await ask('PUT /a/1/2?q=a+b&q=c&%C3%A9', { headers: { 'X-One': '1' } })).json(), [
    ['PUT', 'put', '/a/1/2', '/a/1/2', '127.0.0.1'],
    ['q=a+b&q=c&%C3%A9', 'a b', query, query],
    ['2', '1', true],
    ['1', '', ''],
    ['127.0.0.1', '127.0.0.1'],
  ])
})

test('repeated headers are joined, and forEach sees each line', async (t) => {
  const { connect } = await serveApp(t, (app) =>
    app.get('/', (req) => {
      let lines = 0
      req.forEach(() => void lines++)
      return `${req.getHeader('a')}|${req.headers.a}|${req.headers.cookie}|${req.getCookie('y')}|${lines}`
    }),
  )
  const wire = await connect()
  wire.send('GET / HTTP/1.1\r\nHost: h\r\nA: 1\r\nCookie: x=1\r\na: 2\r\nCookie: y=2\r\n\r\n')
  await wire.received('1, 2|1, 2|x=1; y=2|2|5')
})

test('names that a client chose cannot reach a prototype', async (t) => {
  const { connect } = await serveApp(t, (app) =>
    app.get('/', (req) => [Object.keys(req.getQueryParams()), Object.keys(req.headers), req.headers.constructor]),
  )
  const wire = await connect()
  wire.send(head('GET /?__proto__=1', { ['__proto__']: '1', constructor: '2' }))
  await wire.received('[["__proto__"],["host","__proto__","constructor"],"2"]')
})

test('generated queries read as URLSearchParams reads them', async (t) => {
  const { ask } = await serveApp(t, (app) => app.get('/', (req) => req.getQueryParams()))
  const random = seeded(3)
  for (let count = 0; count < 150; count++) {
    const query = random.text(count % 2 ? 'ab=&?' : 'ab=&%2+C3', random.below(12))
    assert.deepEqual((await ask(`GET /?${query}`)).json(), Object.fromEntries(new URLSearchParams(`?${query}`)), query)
  }
})

test('req and res can be logged at any time', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.get('/:id', async (req, res) => {
      await null
      return inspect([req, res])
    }),
  )
  assert.match((await ask('GET /7')).text, /path: '\/7'.*id: '7'.*statusCode: 200/s)
})

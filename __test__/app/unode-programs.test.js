'use strict'
// Programs in the styles that uNode documents. Its threads are tested with the rest of threading.

const assert = require('node:assert/strict')
const { relative } = require('node:path')
const { test } = require('node:test')
const { App, Router, serveStatic } = require('unode-rs')
const { ask, gate, sleep } = require('../support/client')
const { temporaryFolder } = require('../support/folder')

/** As those programs do it: a bare port, a callback, and no promise. */
async function start(t, app) {
  const listening = gate()
  app.listen(0, listening.open)
  t.after(() => app.close({ timeout: 0 }))
  const { port } = await listening
  return (...args) => ask(port, ...args)
}

test('a chain of calls is a whole program, which replies by returning or by send', async (t) => {
  const app = new App({ threads: 1 })
    .get('/', () => 'returned')
    .get('/sent', (_req, res) => {
      res.send('sent')
    })
  const get = await start(t, app)
  assert.deepEqual([(await get('GET /')).text, (await get('GET /sent')).text], ['returned', 'sent'])
})

test('a header and a body that are taken first outlive a wait', async (t) => {
  const app = new App().post('/', async (req, res) => {
    const tenant = req.getHeader('tenantId')
    const order = await req.body()
    await sleep(5)
    res.json({ tenant, order })
  })
  const reply = await (await start(t, app))('POST /', { headers: { TenantId: 'north' }, body: '{"items":2}' })
  assert.deepEqual(reply.json(), { tenant: 'north', order: { items: 2 } })
})

test("a group's routes on its bare prefix and on a parameter are told apart by method, behind middleware", async (t) => {
  const seen = []
  const books = new Router()
    .get('', () => 'list')
    .post('', () => 'add')
    .get('/:isbn', () => 'show')
    .delete('/:isbn', () => 'remove')
  const app = new App().group('/books', books).use((req, _res, next) => {
    seen.push(req.getMethod())
    next()
  })
  const send = await start(t, app)
  const texts = []
  for (const line of ['GET /books', 'POST /books', 'GET /books/1', 'DELETE /books/1']) {
    texts.push((await send(line)).text)
  }
  assert.deepEqual(texts, ['list', 'add', 'show', 'remove'])
  assert.deepEqual(seen, ['get', 'post', 'get', 'delete'])
})

test('a file, a folder and a parameter with its query are served side by side', async (t) => {
  const folder = relative('.', temporaryFolder(t, { 'terms.txt': 'terms', 'css/site.css': 'a{}' }))
  const app = new App()
    .get('/terms', (_req, res) => {
      res.sendFile(`${folder}/terms.txt`)
    })
    .get('/*', serveStatic(folder))
    .get('/:name', (req, res) => {
      res.json([req.params.name, req.getQueryParams()])
    })
  const get = await start(t, app)
  assert.equal((await get('GET /terms')).text, 'terms')
  assert.equal((await get('GET /css/site.css')).text, 'a{}')
  assert.deepEqual((await get('GET /ada?page=2')).json(), ['ada', { page: '2' }])
})

test('a cookie is set and the old one is sent back, also when there is none', async (t) => {
  const app = new App().get('/', (req, res) => {
    const before = req.getCookie('theme')
    res.setCookie('theme', 'dark', { maxAge: 60, secure: true, httpOnly: true, sameSite: 'strict' })
    res.send(before)
  })
  const get = await start(t, app)
  const first = await get('GET /')
  assert.deepEqual([first.status, first.text], [200, ''])
  const attributes = first.headers['set-cookie'][0].split('; ').sort()
  assert.deepEqual(attributes, ['HttpOnly', 'Max-Age=60', 'Path=/', 'SameSite=Strict', 'Secure', 'theme=dark'])
  assert.equal((await get('GET /', { headers: { cookie: 'theme=light' } })).text, 'light')
})

'use strict'

const assert = require('node:assert/strict')
const { createHook } = require('node:async_hooks')
const { buffer } = require('node:stream/consumers')
const { test } = require('node:test')
const { gzipSync } = require('node:zlib')
const { App, HttpError, Router, middleware } = require('unode-rs')
const { z } = require('zod')
const { serveApp } = require('../support/app')
const { head } = require('../support/client')

const Note = z.object({ title: z.string().min(1), done: z.boolean().default(false) })
const JSON_TYPE = { 'content-type': 'application/json' }
const showValid = (req) => req.valid
const faultsOf = (reply) => [
  reply.status,
  ...reply.json().details.map((issue) => `${issue.in} ${issue.path.join('.')}`),
]
/** As a library without Standard JSON Schema makes them. */
const undescribed = (schema) => ({
  '~standard': { version: 1, vendor: 'plain', validate: schema['~standard'].validate },
})

test('req.valid has what the schemas gave, and outlives await', async (t) => {
  const options = {
    params: z.object({ shop: z.string(), id: z.coerce.number() }),
    query: z.object({ page: z.coerce.number().default(1) }),
    headers: z.object({ 'x-key': z.string(), 'X-Other': z.string() }),
    body: Note,
  }
  const router = new Router().put('/:id', options, async (req) => {
    await null
    return req.valid
  })
  const { ask } = await serveApp(t, (app) => app.group('/:shop', router))
  const headers = { 'X-Key': 'k', 'x-other': 'o', ...JSON_TYPE }
  assert.deepEqual((await ask('PUT /north/7', { headers, body: '{"title":"Thé","extra":1}' })).json(), {
    params: { shop: 'north', id: 7 },
    query: { page: 1 },
    headers: { 'x-key': 'k', 'X-Other': 'o' },
    body: { title: 'Thé', done: false },
  })
  const refused = await ask('PUT /north/x?page=y', { headers: { 'x-other': 'o' }, body: '{"title":""}' })
  assert.deepEqual(faultsOf(refused), [400, 'params id', 'query page', 'headers x-key', 'body title'])
  assert.deepEqual(Object.keys(refused.json().details[0]), ['in', 'path', 'message'])
})

test('schemas run after all middleware, and req is valid in the handler however long they took', async (t) => {
  const auth = middleware(async (req) => (req.getHeader('key') ? { user: 'ada' } : new HttpError(401)))
  const body = z.object({ title: z.string().refine(async (title) => title !== 'taken') })
  const { ask } = await serveApp(t, (app) =>
    app.post('/', { body }, auth, (req) => [req.path, req.locals.user, req.valid.body.title.length]),
  )
  const post = (title, headers = { key: '1' }) => ask('POST /', { headers, body: JSON.stringify({ title }) })
  assert.equal((await post(7, {})).status, 401)
  assert.deepEqual(faultsOf(await post('taken')), [400, 'body title'])
  assert.deepEqual((await post('x'.repeat(900_000))).json(), ['/', 'ada', 900_000])
})

test('the schemas of a WebSocket route run before its upgrade', async (t) => {
  const query = z.object({ room: z.string() })
  const upgrade = (res, req) => res.header('room', req.valid.query.room).upgrade()
  const { connect } = await serveApp(t, (app) => app.websocket('/', { query }, { upgrade }))
  const headers = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': `${'A'.repeat(22)}==`,
  }
  await (await connect()).send(head('GET /?room=north', headers)).received('room: north')
  await (await connect()).send(head('GET /', headers)).received('"in":"query"')
})

test('a failure reaches onError as an HttpError, and a schema that throws is a 500', async (t) => {
  const broken = z.any().transform(() => assert.fail('broken'))
  const { ask } = await serveApp(t, (app) =>
    app
      .post('/', { body: z.array(z.string()) }, showValid)
      .post('/broken', { query: broken, body: Note }, showValid)
      .onError((error) => [error instanceof HttpError, error.code, error.details?.length]),
  )
  const many = await ask('POST /', { body: JSON.stringify(Array(5000).fill(0)) })
  assert.deepEqual([many.status, many.json()], [400, [true, 'UNODE_VALIDATION_FAILED', 100]])
  assert.equal((await ask('POST /broken', { body: '{}' })).status, 500)
  // Both fail, and neither goes unhandled.
  assert.ok((await ask('POST /broken', { headers: { 'content-type': 'image/png' }, body: '{}' })).status >= 415)
})

for (const [kind, adapt] of Object.entries({ with: (schema) => schema, without: undescribed })) {
  test(`a field that is repeated or whose schema is a list is an array, ${kind} JSON Schema`, async (t) => {
    const fields = adapt(
      z.object({ tag: z.array(z.string().min(2)).optional(), name: z.string().max(3), any: z.any() }),
    )
    const { ask } = await serveApp(t, (app) =>
      app.get('/', { query: fields }, (req) => req.valid.query).post('/', { body: fields }, (req) => req.valid.body),
    )
    const headers = { 'content-type': 'application/x-www-form-urlencoded' }
    for (const send of [(text) => ask(`GET /?${text}`), (body) => ask('POST /', { headers, body })]) {
      assert.deepEqual((await send('tag=ab&name=%C3%A9+a&any=1')).json(), { tag: ['ab'], name: 'é a', any: '1' })
      const repeated = await send('tag=ab&tag=cd&name=n&any=1&any=2&any=3&__proto__=x&__proto__=y')
      assert.deepEqual(repeated.json(), { tag: ['ab', 'cd'], name: 'n', any: ['1', '2', '3'] })
      const refused = await send('tag=a&name=long&any')
      assert.deepEqual(
        refused
          .json()
          .details.map(({ path }) => path)
          .sort(),
        [['name'], ['tag', 0]],
      )
      assert.doesNotMatch(refused.text, /received array/)
    }
  })
}

test('the fields of a record of lists are arrays', async (t) => {
  const query = z.object({ sort: z.string() }).catchall(z.array(z.string()))
  const { ask } = await serveApp(t, (app) => app.get('/', { query }, (req) => req.valid.query))
  assert.deepEqual((await ask('GET /?sort=a&tag=b')).json(), { sort: 'a', tag: ['b'] })
})

test('a multipart form gives files, and leaves out an input in which none was chosen', async (t) => {
  const body = z.object({ title: z.string(), pages: z.array(z.file()), cover: z.file().optional() })
  const { url } = await serveApp(t, (app) =>
    app.post('/', { body }, async ({ valid }) => [Object.keys(valid.body), await valid.body.pages[0].text()]),
  )
  const part = (name, text) => `--b\r\nContent-Disposition: form-data; ${name}\r\n\r\n${text}\r\n`
  const parts = [
    part('name="title"', 't'),
    part('name="pages"; filename="1"', 'one'),
    part('name="cover"; filename=""', ''),
  ]
  const headers = { 'content-type': 'multipart/form-data; boundary=b' }
  const reply = await fetch(url, { method: 'POST', headers, body: `${parts.join('')}--b--` })
  assert.deepEqual(await reply.json(), [['title', 'pages'], 'one'])
})

test('a body is read by its content type, or refused with the cause', async (t) => {
  const { ask } = await serveApp(t, (app) => app.post('/', { body: Note.partial() }, (req) => req.valid.body.title))
  const post = (type, body, more) => ask('POST /', { headers: { 'content-type': type, ...more }, body })
  const text = '{"title":"Milk"}'
  for (const type of ['Application/JSON; charset=utf-8', 'application/merge-patch+json', 'text/plain;charset=UTF-8']) {
    assert.equal((await post(type, text)).text, 'Milk', type)
  }
  assert.equal((await post('application/json', gzipSync(`\ufeff${text}`), { 'content-encoding': 'gzip' })).text, 'Milk')
  assert.equal((await post('application/xml', '<a/>')).status, 415)
  assert.match((await post('application/x-www-form-urlencoded', text)).json().error, /looks like JSON/)
  for (const body of ['{"title"', '']) assert.deepEqual(faultsOf(await post('application/json', body)), [400, 'body '])
})

test('synchronous schemas and middleware make no promise for a body that came with its head', async (t) => {
  let promises = 0
  const hook = createHook({ init: (_id, type) => void (type === 'PROMISE' && promises++) })
  const counted = (_req, _res, next) => {
    hook.enable()
    next()
    hook.disable()
  }
  const options = { query: z.object({}), body: Note }
  const { connect } = await serveApp(t, (app) =>
    app.post(
      '/',
      options,
      counted,
      middleware(() => ({})),
      showValid,
    ),
  )
  const body = '{"title":"Milk"}'
  await (await connect())
    .send(head('POST /', { ...JSON_TYPE, 'content-length': body.length }) + body)
    .received('"done":false')
  assert.equal(promises, 0)
})

test("a route's bodyLimit stands in for the App's, both ways", async (t) => {
  const size = async (req) => (await req.bytes()).length
  const routes = (app) =>
    app
      .post('/usual', size)
      .post('/large', { bodyLimit: 3000 }, size)
      .post('/small', { bodyLimit: 4, body: z.any() }, showValid)
      .post('/form', { bodyLimit: 3000 }, async (req) => (await req.formData()).get('a').length)
  const { ask } = await serveApp(t, routes, { bodyLimit: 100 })
  const headers = { 'content-type': 'application/x-www-form-urlencoded' }
  const statuses = []
  for (const path of ['usual', 'large', 'form']) {
    statuses.push((await ask(`POST /${path}`, { headers, body: `a=${'x'.repeat(2000)}` })).status)
  }
  assert.deepEqual([...statuses, (await ask('POST /small', { body: '12345' })).status], [413, 200, 200, 413])
})

test("a route's bodyLimit also caps a stream, whether declared, chunked or inflated", async (t) => {
  const size = async (pieces) => (await buffer(pieces)).length
  const { ask, logged } = await serveApp(t, (app) =>
    app
      .post('/stream', { bodyLimit: 100_000 }, (req) => size(req.stream()))
      .post('/request', { bodyLimit: 100_000 }, (req) => size(req.toRequest().body)),
  )
  for (const path of ['/stream', '/request']) {
    for (const [headers, encode] of [
      [{}, String],
      [{ 'transfer-encoding': 'chunked' }, String],
      [{ 'content-encoding': 'gzip' }, gzipSync],
    ]) {
      const post = (length) => ask(`POST ${path}`, { headers, body: encode('x'.repeat(length)) })
      assert.deepEqual([(await post(100_000)).json(), (await post(100_001)).status], [100_000, 413])
    }
  }
  assert.deepEqual(logged, [])
})

test('a wrong option throws where the route is added', () => {
  const add = (options) => () => new App().post('/', options, showValid)
  assert.throws(add({ bdy: Note }), { code: 'UNODE_INVALID_OPTION', message: /"bdy"/ })
  assert.throws(add({ body: { title: z.string() } }), /"body" must be a Standard Schema/)
  assert.throws(add({ responses: Note }), /"responses"/)
  assert.throws(add({ responses: { ok: Note } }), /"responses"/)
  assert.throws(add(Note), /put it in the options/)
  assert.throws(() => new App().post('/', { body: Note }), /needs a handler/)
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App, Router, apiDocs, secureHeaders, serveStatic } = require('unode-rs')
const { z } = require('zod')
const { serveApp } = require('../support/app')

const handler = () => 'ok'
const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
const json = (schema) => ({ 'application/json': { schema } })
const operationsIn = ({ paths }) => Object.entries(paths).map(([path, item]) => `${Object.keys(item)} ${path}`)

test('routes() lists each route once, with its whole path and its options', () => {
  const notes = new Router().get('/', handler).put('/:id', { summary: 'Save' }, handler)
  const app = new App()
    .group('/shops/:shop', new Router().group('/notes', notes))
    .all('*', handler)
    .websocket('/live', {})
  assert.deepEqual(app.routes(), [
    { method: 'GET', path: '/shops/:shop/notes', options: {} },
    { method: 'PUT', path: '/shops/:shop/notes/:id', options: { summary: 'Save' } },
    { method: 'ALL', path: '/*', options: {} },
    { method: 'WS', path: '/live', options: {} },
  ])
})

test('an operation has its parameters, body, replies and our own 400', async () => {
  const Note = z.object({ title: z.string() }).meta({ id: 'Note' })
  const about = {
    summary: 'Save',
    description: 'Saves.',
    tags: ['notes'],
    operationId: 'save',
    security: [{ key: [] }],
  }
  const options = {
    ...about,
    params: z.object({ id: z.coerce.number() }),
    query: z.object({ tag: z.array(z.string()).optional().describe('Filter') }),
    headers: z.object({ 'x-key': z.string() }),
    body: Note,
    responses: { 200: z.array(Note), 202: z.string(), 204: null },
  }
  const document = await new App().group('/:shop', new Router().put('/:id', options, handler)).openapi()
  const tag = { description: 'Filter', type: 'array', items: { type: 'string' } }
  assert.deepEqual(document.paths['/{shop}/{id}'].put, {
    ...about,
    parameters: [
      { name: 'shop', in: 'path', required: true, schema: { type: 'string' } },
      { name: 'id', in: 'path', required: true, schema: { type: 'number' } },
      { name: 'tag', in: 'query', required: false, description: 'Filter', schema: tag },
      { name: 'x-key', in: 'header', required: true, schema: { type: 'string' } },
    ],
    requestBody: { required: true, content: json(ref('Note')) },
    responses: {
      200: { description: 'OK', content: json({ type: 'array', items: ref('Note') }) },
      202: { description: 'Accepted', content: { 'text/plain': { schema: { type: 'string' } } } },
      204: { description: 'No Content' },
      400: { description: 'Bad Request', content: json(ref('ValidationError')) },
    },
  })
  assert.deepEqual(Object.keys(document.components.schemas), ['Note', 'ValidationError'])
})

test('components that differ get names of their own, and recursive ones refer to themselves', async () => {
  const Task = z.object({ done: z.boolean().default(false), at: z.date().optional() }).meta({ id: 'Task' })
  const List = z.object({ tasks: z.array(Task) }).meta({ id: 'List' })
  const Tree = z.object({
    get children() {
      return z.array(Tree)
    },
  })
  const app = new App().post('/', { body: List, responses: { 200: List, 201: Tree } }, handler)
  const { schemas } = (await app.openapi({ components: { schemas: { Schema: { type: 'null' } } } })).components
  assert.deepEqual([schemas.Task.required, schemas.TaskInput.required], [['done'], undefined])
  assert.deepEqual(
    [schemas.List, schemas.ListInput].map((list) => list.properties.tasks.items),
    [ref('Task'), ref('TaskInput')],
  )
  assert.deepEqual(schemas.Task.properties.at, { type: 'string', format: 'date-time' })
  assert.deepEqual([schemas.Schema, schemas.Schema2.properties.children.items], [{ type: 'null' }, ref('Schema2')])
})

test('which routes are in the document, and under which path', async () => {
  const twice = new Router().get('', { operationId: 'list' }, handler)
  const document = await new App()
    .get('/a/:id', handler)
    .delete('/a/:key', { params: z.object({ key: z.uuid() }) }, handler)
    .get('/hidden', { hidden: true }, handler)
    .get('/*', serveStatic('.'))
    .all('/other', handler)
    .websocket('/live', {})
    .get('/files/*', { summary: 'Files' }, handler)
    .all('/any', { summary: 'Any' }, handler)
    .put('/any', { hidden: true }, handler)
    .group('/v1', twice)
    .group('/v2', twice)
    .openapi()
  const expected = ['get,delete /a/{id}', 'get /files/{wildcard}', 'get,post,patch,delete /any', 'get /v1', 'get /v2']
  assert.deepEqual(operationsIn(document), expected)
  const [{ name, schema }] = document.paths['/a/{id}'].delete.parameters
  assert.deepEqual([name, schema.format, document.paths['/v2'].get.operationId], ['id', 'uuid', 'list2'])
})

test('the base is built upon and left as it was', async () => {
  const base = {
    info: { title: 'Notes', version: '1' },
    paths: { '/': { post: { responses: { 401: { description: 'No' } } } } },
  }
  const before = structuredClone(base)
  const app = new App().post('/', { body: z.object({ file: z.file() }).optional() }, handler)
  const { info, openapi, paths } = await app.openapi(base)
  const { responses, requestBody } = paths['/'].post
  assert.deepEqual([base, info, openapi, Object.keys(responses)], [before, base.info, '3.1.0', ['200', '400', '401']])
  assert.deepEqual([requestBody.required, Object.keys(requestBody.content)], [false, ['multipart/form-data']])
  await assert.rejects(app.openapi({ title: 'Notes' }), /no field "title"/)
})

test('a schema that cannot describe itself is warned of by its route', async () => {
  const warnings = []
  const body = { '~standard': { version: 1, vendor: 'plain', validate: (value) => ({ value }) } }
  const app = new App({ logger: { error: assert.fail, warn: (text) => warnings.push(text) } }).post(
    '/a',
    { body },
    handler,
  )
  assert.deepEqual((await app.openapi()).paths['/a'].post.requestBody.content, json({}))
  assert.match(warnings.join(), /^UNODE_NO_JSON_SCHEMA: A schema of POST \/a /)
})

test('apiDocs() serves its page, the current document and only the files that the page needs', async (t) => {
  const docs = new Router().get('/docs/*', apiDocs({ info: { title: '<Notes>', version: '1' } }))
  const { app, ask } = await serveApp(t, (app) =>
    app
      .use(secureHeaders({ contentSecurityPolicy: "default-src 'none'" }))
      .group('/v1', docs)
      .get('/a', handler),
  )
  assert.equal((await ask('GET /v1/docs')).headers.location, './docs/')
  const page = await ask('GET /v1/docs/')
  assert.match(page.text, /<title>&#60;Notes&#62;</)
  assert.match(page.headers['content-security-policy'], /^default-src 'self'/)
  const links = [...page.text.matchAll(/(?:href|src)="(.*?)"/g)].map(([, link]) => link)
  assert.equal(links.length, 4)
  for (const link of links) assert.equal((await ask(`HEAD /v1/docs/${link}`)).status, 200, link)
  for (const name of ['package.json', 'index.html', '..%2Fzod'])
    assert.equal((await ask(`GET /v1/docs/${name}`)).status, 404)
  assert.deepEqual(operationsIn((await ask('GET /v1/docs/openapi.json')).json()), ['get /a'])
  app.get('/b', handler)
  assert.deepEqual(operationsIn((await ask('GET /v1/docs/openapi.json')).json()), ['get /a', 'get /b'])
})

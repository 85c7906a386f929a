'use strict'

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { temporaryFolder } = require('../../support/folder')
const { loadSchemas, notesApp } = require('./libraries')

const SAVED = { id: 7, title: 'Milk', tags: ['a'], at: '1970-01-01T00:00:00.000Z' }

/** What the compiler says of a program in a folder that has this one's packages, and unode-rs. */
function complaintsAbout(t, files) {
  const folder = temporaryFolder(t, files)
  fs.symlinkSync(path.join(__dirname, 'node_modules'), path.join(folder, 'node_modules'), 'junction')
  const root = path.join(__dirname, '../../..')
  const compilerOptions = {
    ...{ strict: true, noEmit: true, skipLibCheck: true, noUncheckedIndexedAccess: true, module: 'nodenext' },
    ...{ target: 'es2023', types: ['node'], typeRoots: [path.join(root, 'node_modules/@types')] },
    paths: { 'unode-rs': [path.join(root, 'index.d.ts')] },
  }
  fs.writeFileSync(path.join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
  const { stdout, stderr } = spawnSync(process.execPath, [require.resolve('typescript/bin/tsc'), '-p', folder])
  return `${stdout}${stderr}`
}

for (const library of ['zod', 'plain Valibot', 'Valibot', 'ArkType']) {
  test(`${library} checks JSON, forms, parameters and queries`, async (t) => {
    const app = notesApp((await loadSchemas())[library])
    t.after(() => app.close())
    const put = async (path, body) => (await app.request(`/shops/a/notes/${path}`, { method: 'PUT', body })).json()
    assert.deepEqual(await put('7?tag=a', { title: 'Milk', words: [] }), SAVED)
    assert.deepEqual(await put('7?tag=a', new URLSearchParams({ title: 'Milk', words: 'one' })), SAVED)
    const { details } = await put('x', { title: 'Milk', words: [1] })
    const places = details.map((issue) => [issue.in, issue.path, typeof issue.message])
    assert.deepEqual(places, [
      ['params', ['id'], 'string'],
      ['body', ['words', 0], 'string'],
    ])
  })

  test(`the document from ${library} is valid OpenAPI 3.1`, async () => {
    const warnings = []
    const logger = { error: assert.fail, warn: (text) => warnings.push(text) }
    const document = await notesApp((await loadSchemas())[library], { logger }).openapi()
    const validator = new (await import('@seriousme/openapi-schema-validator')).Validator()
    assert.deepEqual([await validator.validate(document), validator.version], [{ valid: true }, '3.1'])
    if (library === 'plain Valibot') return assert.match(warnings[0], /toStandardJsonSchema/)
    const { parameters, responses } = document.paths['/shops/{shop}/notes/{id}'].put
    assert.deepEqual([warnings, parameters.map(({ name }) => name)], [[], ['shop', 'id', 'tag']])
    assert.equal(responses[200].content['application/json'].schema.properties.at.format, 'date-time')
  })
}

test('a client that is generated from the document compiles, and calls the App', async (t) => {
  const app = notesApp((await loadSchemas()).zod)
  t.after(() => app.close())
  const { default: generate, astToString } = await import('openapi-typescript')
  const use = `
    import createClient from 'openapi-fetch'
    import type { components, paths } from './api.mjs'
    const client = createClient<paths>()
    const params = { path: { shop: 'a', id: 7 } }
    const body: components['schemas']['Note'] = { title: 'Milk', words: [] }
    const { data, error } = await client.PUT('/shops/{shop}/notes/{id}', { params, body })
    data?.id satisfies number | undefined
    error?.details?.[0]?.in satisfies 'params' | 'query' | 'headers' | 'body' | undefined
    // @ts-expect-error
    client.PUT('/shops/{shop}/notes/{id}', { params, body: { title: 7, words: [] } })`
  assert.equal(complaintsAbout(t, { 'api.mts': astToString(await generate(await app.openapi())), 'use.mts': use }), '')

  const { default: createClient } = await import('openapi-fetch')
  const client = createClient({ baseUrl: 'http://localhost', fetch: (request) => app.request(request) })
  const params = { path: { shop: 'a', id: 7 }, query: { tag: ['a'] } }
  const put = (title) => client.PUT('/shops/{shop}/notes/{id}', { params, body: { title, words: [] } })
  assert.deepEqual((await put('Milk')).data, SAVED)
  assert.deepEqual((await put('')).error.details[0].path, ['title'])
})

test('Valibot and ArkType type req.valid, pino is a logger, and an App can be disposed of', (t) => {
  const program = `
    import { type } from 'arktype'
    import { pino } from 'pino'
    import { App, middleware } from 'unode-rs'
    import * as v from 'valibot'
    await using app = new App({ logger: pino() })
    const options = { params: type({ id: 'string.numeric.parse' }), body: v.object({ title: v.string() }) }
    app.put('/:id', { ...options, responses: { 200: type('number') } }, middleware(() => ({ one: 1 })), (req) => {
      // @ts-expect-error
      req.valid.body.title satisfies number
      return req.valid.params.id + req.valid.body.title.length + req.locals.one
    })`
  assert.equal(complaintsAbout(t, { 'app.mts': program }), '')
})

'use strict'

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { head, until } = require('../support/client')
const { startExample } = require('../support/examples')
const { temporaryFolder } = require('../support/folder')

async function signedIn(t) {
  const temporary = temporaryFolder(t)
  const service = await startExample(t, 'service', { PASSWORD: 'sesame', TMPDIR: temporary, TEMP: temporary })
  const signIn = (password) =>
    fetch(`${service.url}/session`, { method: 'POST', body: new URLSearchParams({ name: 'Tester', password }) })
  const headers = { authorization: `Bearer ${(await (await signIn('sesame')).json()).token}` }
  const call = (line, value) => service.ask(line, { headers, body: JSON.stringify(value) })
  return { ...service, temporary, signIn, headers, call }
}

test('the API needs a token, but its preflights and the page do not', async (t) => {
  const { ask, signIn, call } = await signedIn(t)
  assert.equal((await signIn('guess')).status, 401)
  assert.equal((await ask('GET /api/notes', { headers: { authorization: 'Bearer guess' } })).status, 401)
  const origin = 'http://localhost:5173'
  const preflight = await ask('OPTIONS /api/notes', { headers: { origin, 'access-control-request-method': 'POST' } })
  assert.deepEqual([preflight.status, preflight.headers['access-control-allow-origin']], [204, origin])
  assert.match((await ask('GET /any/page', { headers: { accept: 'text/html' } })).text, /<title>Notes/)
  assert.equal((await call('GET /api/mistyped')).status, 404)
})

test('notes are made, checked, changed, removed and logged', async (t) => {
  const { call, program } = await signedIn(t)
  const refused = await call('POST /api/notes', { done: 'yes' })
  assert.deepEqual([refused.status, refused.json().details.flatMap((issue) => issue.path)], [400, ['title', 'done']])
  const { location } = (await call('POST /api/notes', { title: 'Milk' })).headers
  await call(`PUT ${location}`, { title: 'Oat milk', done: true })
  assert.deepEqual((await call('GET /api/notes')).json(), [
    { id: path.basename(location), title: 'Oat milk', done: true },
  ])
  assert.deepEqual([(await call(`DELETE ${location}`)).status, (await call(`GET ${location}`)).status], [204, 404])
  await until(() => program.output.includes(`DELETE ${location} 204`))
})

test('the API page is open to all, and describes the routes', async (t) => {
  const { ask } = await startExample(t, 'service')
  assert.match((await ask('GET /docs/')).text, /swagger-ui/)
  const { paths } = (await ask('GET /docs/openapi.json')).json()
  assert.deepEqual(Object.keys(paths).sort(), [
    '/api/files',
    '/api/files/{id}',
    '/api/notes',
    '/api/notes/{id}',
    '/session',
  ])
})

test('an upload is announced and downloads whole', async (t) => {
  const { url, headers, connect, call } = await signedIn(t)
  const events = (await connect()).send(head('GET /api/events', headers))
  await events.received('text/event-stream')
  const [body, bytes] = [new FormData(), randomBytes(3_000_000)]
  body.append('file', new Blob([bytes]), 'report.bin')
  const [{ id }] = await (await fetch(`${url}/api/files`, { method: 'POST', headers, body })).json()
  await events.received('event: change\ndata: Tester uploaded report.bin\n\n')
  const download = await call(`GET /api/files/${id}`)
  assert.match(download.headers['content-disposition'], /^attachment; filename="report.bin"/)
  assert.ok(download.bytes.equals(bytes))
})

test('SIGTERM ends its streams, removes its files and exits cleanly', {
  skip: process.platform === 'win32',
}, async (t) => {
  const { program, headers, connect, temporary } = await signedIn(t)
  const events = (await connect()).send(head('GET /api/events', headers))
  await events.received('text/event-stream')
  assert.equal(fs.readdirSync(temporary).length, 1)
  program.child.kill('SIGTERM')
  assert.match(await events.ended(), /0\r\n\r\n$/)
  assert.deepEqual([await program.ended(), fs.readdirSync(temporary)], [{ code: 0, signal: null }, []])
})

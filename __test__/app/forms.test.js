'use strict'

const assert = require('node:assert/strict')
const { createHash, randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head, until } = require('../support/client')

const URL_ENCODED = { 'content-type': 'application/x-www-form-urlencoded' }
const MULTIPART = { 'content-type': 'multipart/form-data; boundary="edge"' }
const part = (disposition, content) => `--edge\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n${content}\r\n`
const digest = (bytes) => createHash('sha1').update(bytes).digest('hex')

const listForm = (options) => (app) =>
  app.post('/', async (req) => {
    const describe = async ([name, value]) =>
      typeof value === 'string' ? [name, value] : [name, value.name, value.type, await value.text()]
    return Promise.all([...(await req.formData(options))].map(describe))
  })

function formOf(...entries) {
  const form = new FormData()
  for (const entry of entries) form.append(...entry)
  return form
}

const post = (url, body) => fetch(url, { method: 'POST', body })

test('a URL-encoded form keeps repeats, and honours its charset', async (t) => {
  const { ask } = await serveApp(t, listForm())
  const reply = await ask('POST /', { headers: URL_ENCODED, body: 'a=1+2&a=%C3%A9&&b&c=%zz=%00x&d=%EF%BB%BFx' })
  assert.deepEqual(reply.json(), [
    ['a', '1 2'],
    ['a', 'é'],
    ['b', ''],
    ['c', '%zz=\0x'],
    ['d', '\ufeffx'],
  ])
  const headers = { 'content-type': `${URL_ENCODED['content-type']}; charset=iso-8859-1` }
  assert.deepEqual((await ask('POST /', { headers, body: 'a=%E9&b=%FF%FE' })).json(), [
    ['a', 'é'],
    ['b', 'ÿþ'],
  ])
  assert.equal((await ask('POST /', { headers: URL_ENCODED, body: 'a=%E9' })).status, 415)
})

test("a multipart form from Node's own client comes back whole", async (t) => {
  const { url } = await serveApp(t, listForm())
  const form = formOf(
    ['é "q"', 'Zoë'],
    ['empty', ''],
    ['file', new Blob(['a\r\n--b'], { type: 'text/csv' }), '€ "1".csv'],
  )
  assert.deepEqual(await (await post(url, form)).json(), [
    ['é "q"', 'Zoë'],
    ['empty', ''],
    ['file', '€ "1".csv', 'text/csv', 'a\r\n--b'],
  ])
})

test("a file's name loses its folders", async (t) => {
  const { ask } = await serveApp(t, listForm())
  const names = ['filename="../../a"', 'filename="C:\\docs\\b"', 'filename=".."', "filename*=UTF-8''..%2F%C3%A9"]
  const body = `${names.map((name) => part(`name=f; ${name}`, '')).join('')}--edge--`
  const files = (await ask('POST /', { headers: MULTIPART, body })).json()
  assert.deepEqual(
    files.map(([, name]) => name),
    ['a', 'b', '', 'é'],
  )
})

test('a form that is wrong or too large is refused with the cause', async (t) => {
  const { ask, logged } = await serveApp(t, listForm({ maxParts: 2, maxPartSize: 5 }))
  for (const [status, cause, headers, body] of [
    [415, /application\/json/, { 'content-type': 'application/json' }, '{}'],
    [400, /boundary/, { 'content-type': 'multipart/form-data' }, 'x'],
    [400, /not a valid multipart/, MULTIPART, part('name=a', 'cut')],
    [400, /16384 bytes/, MULTIPART, `${part(`name=${'a'.repeat(20_000)}`, '')}--edge--`],
    [400, /no name/, MULTIPART, `${part('x=a', '')}--edge--`],
    [413, /more than 2 parts/, MULTIPART, `${part('name=a', '').repeat(3)}--edge--`],
    [413, /more than 2 parts/, URL_ENCODED, 'a&b&c'],
    [413, /"a" is larger/, MULTIPART, `${part('name=a', '123456')}--edge--`],
    [413, /"a" is larger/, URL_ENCODED, 'a=123456'],
  ]) {
    const reply = await ask('POST /', { headers, body })
    assert.equal(reply.status, status, body)
    assert.match(reply.json().error, cause)
  }
  assert.deepEqual(logged, [])
})

test('parts() streams past bodyLimit, and skips what is not read', async (t) => {
  const { url } = await serveApp(t, (app) =>
    app.post('/', async (req) => {
      const seen = []
      for await (const { name, filename, stream } of req.parts()) {
        if (name !== 'skipped') seen.push([name, filename, digest(Buffer.concat(await stream.toArray()))])
      }
      return seen
    }),
  )
  const bytes = randomBytes(5_000_000)
  const form = formOf(['skipped', new Blob([bytes])], ['big', new Blob([bytes]), 'b.bin'], ['last', 'x'])
  assert.deepEqual(await (await post(url, form)).json(), [
    ['big', 'b.bin', digest(bytes)],
    ['last', null, digest('x')],
  ])
})

test('a client that leaves in the middle of a part fails its stream', async (t) => {
  const seen = []
  const { connect, logged } = await serveApp(t, (app) =>
    app.post('/', async (req) => {
      for await (const { name, stream } of req.parts()) {
        seen.push(name)
        await stream.toArray().catch((error) => seen.push(error.code))
      }
    }),
  )
  const wire = (await connect()).send(head('POST /', { ...MULTIPART, 'Content-Length': 9999 }) + part('name=a', 'half'))
  await until(() => seen.length === 1)
  wire.socket.destroy()
  await until(() => seen.length === 2)
  assert.deepEqual([seen, logged], [['a', 'UNODE_ABORTED'], []])
})

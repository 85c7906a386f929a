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

test('a multipart form reads the same in the spellings that clients use', async (t) => {
  const { ask } = await serveApp(t, listForm())
  const clean = `${part('name="voilà"', 'Zoë')}${part('name="empty"', '')}${part('name="f"; filename="déjà"', 'x')}--edge--`
  const typed = (charset) => ({ 'content-type': `${MULTIPART['content-type']}; charset=${charset}` })
  for (const [name, [body, headers = MULTIPART]] of Object.entries({
    unquoted: [clean.replaceAll('"', '')],
    'no content at all': [clean.replace('\r\n\r\n\r\n', '\r\n\r\n')],
    'folded headers': [clean.replaceAll('; ', ';\r\n\t')],
    'a preamble, padding and an epilogue': [`hello\n${clean.replaceAll('--edge\r', '--edge \t\r')}\r\nbye`],
    'byte order marks': [`\ufeff${clean.replace('Zoë', '\ufeffZoë')}`],
    'a harmless transfer encoding': [clean.replaceAll('Content-D', 'Content-Transfer-Encoding: 8BIT\r\nContent-D')],
    "the request's charset": [Buffer.from(clean, 'latin1'), typed('ISO-8859-1')],
    'an extended name': [clean.replace('filename="déjà"', `filename="deja"; filename*=windows-1252'fr'd%E9j%E0`)],
  })) {
    const expected = [
      ['voilà', 'Zoë'],
      ['empty', ''],
      ['f', 'déjà', 'application/octet-stream', 'x'],
    ]
    assert.deepEqual((await ask('POST /', { headers, body })).json(), expected, name)
  }
  const own = `${part('name=a\r\nContent-Type: text/plain; charset=utf-8', '€')}--edge--`
  assert.deepEqual((await ask('POST /', { headers: typed('latin1'), body: own })).json(), [['a', '€']])
})

test('a URL-encoded form may come from a file with a byte order mark and a last line end', async (t) => {
  const { ask } = await serveApp(t, listForm())
  const reply = await ask('POST /', { headers: URL_ENCODED, body: '\ufeffa=é%0A \r\n\n' })
  assert.deepEqual(reply.json(), [['a', 'é\n']])
})

test('a form that is wrong or too large is refused with the cause', async (t) => {
  const { ask, logged } = await serveApp(t, listForm({ maxParts: 2, maxPartSize: 5 }))
  for (const [status, cause, headers, body] of [
    [415, /application\/json/, { 'content-type': 'application/json' }, '{}'],
    [400, /boundary/, { 'content-type': 'multipart/form-data' }, 'x'],
    [400, /not a valid multipart/, MULTIPART, part('name=a', 'cut')],
    [400, /16384 bytes/, MULTIPART, `${part(`name=${'a'.repeat(20_000)}`, '')}--edge--`],
    [400, /no name/, MULTIPART, `${part('x=a', '')}--edge--`],
    [400, /boundary that its Content-Type names/, MULTIPART, '--other--'],
    [400, /CRLF/, MULTIPART, `${part('name=a', '1').replaceAll('\r', '')}--edge--`],
    [400, /CRLF/, MULTIPART, `${part('name=a', '1').replace('1\r', '1')}${part('name=b', '2')}--edge--`],
    [400, /filename is split/, MULTIPART, `${part('name=a; filename*0=x; filename*1=y', '')}--edge--`],
    [400, /"a" nests/, MULTIPART, `${part('name=a\r\nContent-Type: multipart/mixed; boundary=x', '--x--')}--edge--`],
    [415, /"a" has .+ base64/, MULTIPART, `${part('name=a\r\nContent-Transfer-Encoding: base64', 'eA==')}--edge--`],
    [415, /filename .+ UTF-8/, MULTIPART, Buffer.from(`${part('name=a; filename=é', '')}--edge--`, 'latin1')],
    [415, /part "a" is not valid UTF-8/, MULTIPART, Buffer.from(`${part('name=a', 'é')}--edge--`, 'latin1')],
    [415, /field "a" is not valid UTF-8/, URL_ENCODED, 'a=%E9'],
    [415, /UTF-16/, URL_ENCODED, Buffer.from('a=1', 'utf16le')],
    [415, /UTF-16/, URL_ENCODED, Buffer.from('\ufeff東', 'utf16le')],
    [415, /UTF-16/, { 'content-type': `${URL_ENCODED['content-type']}; charset=utf-16` }, 'a=1'],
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

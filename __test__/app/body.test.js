'use strict'

const assert = require('node:assert/strict')
const { createHash, randomBytes } = require('node:crypto')
const { test } = require('node:test')
const zlib = require('node:zlib')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')

const echo = (app) => app.post('/', async (req) => ({ got: await req.body() }))
const VALUE = { name: 'Zoë €' }
const JSON_TEXT = JSON.stringify(VALUE)
const utf16 = (text) => Buffer.from(text, 'utf16le')

test('JSON reads the same in every spelling that says what it is', async (t) => {
  const { ask } = await serveApp(t, echo)
  const typed = (charset) => ({ 'content-type': `application/json; charset=${charset}` })
  const coded = (coding) => ({ 'content-encoding': coding })
  const spellings = {
    'no type': [JSON_TEXT],
    'a wrong type': [JSON_TEXT, { 'content-type': 'text/plain' }],
    chunked: [JSON_TEXT, { 'transfer-encoding': 'chunked' }],
    'a BOM': [`\ufeff${JSON_TEXT}\r\n`],
    'UTF-16 with a BOM': [utf16(`\ufeff${JSON_TEXT}`)],
    'UTF-16BE with a BOM': [utf16(`\ufeff${JSON_TEXT}`).swap16()],
    'declared UTF-16': [utf16(JSON_TEXT), typed('"UTF-16"')],
    'declared UTF-16BE': [utf16(JSON_TEXT).swap16(), typed('utf-16be')],
    'a BOM against the declaration': [`\ufeff${JSON_TEXT}`, typed('latin1')],
    'windows-1252': [Buffer.from('{"name":"Zo\xeb \x80"}', 'latin1'), typed('windows-1252')],
    gzip: [zlib.gzipSync(JSON_TEXT), coded('GZIP')],
    deflate: [zlib.deflateSync(JSON_TEXT), coded('deflate')],
    'raw deflate': [zlib.deflateRawSync(JSON_TEXT), coded('deflate')],
    br: [zlib.brotliCompressSync(JSON_TEXT), coded('br')],
  }
  for (const [name, [body, headers]] of Object.entries(spellings)) {
    assert.deepEqual((await ask('POST /', { body, headers })).json(), { got: VALUE }, name)
  }
  for (const body of [undefined, '', ' \n']) assert.deepEqual((await ask('POST /', { body })).json(), {})
})

test('text is never guessed at from its zero bytes', async (t) => {
  const { ask } = await serveApp(t, (app) => app.post('/', (req) => req.text()))
  const headers = { 'content-type': 'text/plain; charset=utf-16' }
  assert.equal((await ask('POST /', { headers, body: utf16('一二三') })).text, '一二三')
  assert.equal((await ask('POST /', { body: 'a\0bc' })).text, 'a\0bc')
})

test('a body that cannot be read is refused with the cause, and not logged', async (t) => {
  const { ask, logged } = await serveApp(t, echo)
  for (const [status, cause, body, headers] of [
    [400, /not valid JSON: .+/, '{"a":'],
    [400, /not valid gzip/, 'plain', { 'content-encoding': 'gzip' }],
    [400, /not valid gzip/, zlib.gzipSync(JSON_TEXT).subarray(0, -6), { 'content-encoding': 'gzip' }],
    [415, /compress/, '1', { 'content-encoding': 'compress' }],
    [415, /klingon/, '1', { 'content-type': 'application/json; charset=klingon' }],
    [415, /not valid UTF-8/, Buffer.from('"Zo\xeb"', 'latin1')],
    [415, /not valid Shift_JIS/, Buffer.from([0x22, 0x81, 0x22]), { 'content-type': 'text/plain; charset=sjis' }],
    [415, /UTF-32/, Buffer.from('fffe000031000000', 'hex')],
    [400, /UTF-16.+byte order mark/, utf16('{"a":1}')],
    [400, /utf-16be/, utf16('{"a":1}').swap16(), { 'content-type': 'application/json; charset=utf-16' }],
  ]) {
    const reply = await ask('POST /', { body, headers })
    assert.equal(reply.status, status)
    assert.match(reply.json().error, cause)
  }
  assert.deepEqual(logged, [])
})

test('bodyLimit holds to the byte: declared, chunked and after inflating', async (t) => {
  const { ask } = await serveApp(t, echo, { bodyLimit: 100 })
  for (const [size, status] of Object.entries({ 100: 200, 101: 413, 5000000: 413 })) {
    const body = '1'.padEnd(size)
    assert.equal((await ask('POST /', { body })).status, status)
    assert.equal((await ask('POST /', { body, headers: { 'transfer-encoding': 'chunked' } })).status, status)
    const headers = { 'content-encoding': 'br' }
    assert.equal((await ask('POST /', { body: zlib.brotliCompressSync(body), headers })).status, status)
  }
})

test('a declared excess is refused before it is sent, and the connection goes on', async (t) => {
  const wire = await (await serveApp(t, echo)).connect()
  await wire.send(head('POST /', { 'Content-Length': 2_000_000 })).received(' 413 ')
  await wire.send(`${'x'.repeat(2_000_000)}${head('POST /', { 'Content-Length': 1 })}7`).received('{"got":7}')
})

test('100 Continue goes out only when the body is wanted', async (t) => {
  const { connect } = await serveApp(t, echo)
  const invited = await connect()
  await invited.send(head('POST /', { 'Content-Length': 1, Expect: '100-continue' })).received('100 Continue')
  await invited.send('7').received('{"got":7}')
  const refused = (await connect()).send(head('POST /', { 'Content-Length': 2_000_000, Expect: '100-continue' }))
  assert.match(await refused.ended(), /^HTTP\/1.1 413 /)
})

test('every handler and every reader gets the same body', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app
      .use((req, _res, next) => req.bytes().then(() => next()))
      .post('/', (req) => Promise.all([req.body(), req.text(), req.stream().toArray().then(String)])),
  )
  assert.deepEqual((await ask('POST /', { body: '[1]' })).json(), [[1], '[1]', '[1]'])
})

test('a stream has no cap, and holds the client back while nobody reads', async (t) => {
  const reading = gate()
  const { connect } = await serveApp(t, (app) =>
    app.post('/', async (req) => {
      const [stream, hash] = [req.stream(), createHash('sha1')]
      await reading
      for await (const piece of stream) hash.update(piece)
      return hash.digest('hex')
    }),
  )
  const body = randomBytes(48 * 1024 * 1024)
  const wire = (await connect()).send(head('POST /', { 'Content-Length': body.length })).send(body)
  await sleep(300)
  assert.ok(wire.socket.writableLength > 0)
  reading.open()
  await wire.received(createHash('sha1').update(body).digest('hex'))
})

test('a body that is cut short or malformed rejects, and is never taken for whole', async (t) => {
  const outcomes = []
  const { connect } = await serveApp(t, (app) =>
    app.post('/', (req) => req.text().then(assert.fail, (error) => void outcomes.push(error.code))),
  )
  const cut = await connect()
  cut.socket.end(`${head('POST /', { 'Content-Length': 9 })}half`)
  const malformed = (await connect()).send(`${head('POST /', { 'Transfer-Encoding': 'chunked' })}1\r\na\r\nzz\r\n`)
  assert.match(await malformed.ended(), /^HTTP\/1.1 400 /)
  await until(() => outcomes.length === 2)
  assert.deepEqual(outcomes, ['UNODE_ABORTED', 'UNODE_ABORTED'])
})

test('onData gives pieces, and marks the last', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.post('/', (_req, res) => {
      let size = 0
      res.onData((piece, isLast) => {
        size += piece.byteLength
        if (isLast) res.end(String(size))
      })
    }),
  )
  for (const size of [0, 3, 300_000]) assert.equal((await ask('POST /', { body: 'x'.repeat(size) })).text, `${size}`)
})

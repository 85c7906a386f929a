'use strict'
// NestJS, OpenTelemetry and supertest as whole programs: unmodified under the preload, and through our entries.

const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { localhost } = require('../../support/certificates')
const { ask, until } = require('../../support/client')
const { runProgram, serveProgram } = require('../../support/program')
const { askSecurely } = require('../../support/secure')
const { comparable } = require('./sides')

const REGISTER = ['-r', require.resolve('../../../lib/register')]
const NOTE = { headers: { 'Content-Type': 'application/json', Host: 'notes.test' }, body: '{"text":"é"}' }
const programFile = (name) => path.join(__dirname, 'programs', name)

async function useNest(t, flags, given) {
  const program = await serveProgram(t, [...flags, programFile('nest.js')], { given })
  const send = (line, options) => (given.httpsOptions ? askSecurely : ask)(program.port, line, options)
  const replies = [await send('POST /notes', { ...NOTE, servername: 'localhost' })]
  for (const line of ['GET /notes/7', 'GET /notes/0', 'GET /events']) replies.push(await send(line))
  await assert.rejects(send('GET /close'), { code: 'ECONNRESET' })
  await program.told('closed')
  const exit = await program.ended()
  return { outcome: { replies: replies.map(comparable), exit }, onEngine: (await program.told('served')).replies }
}

for (const httpsOptions of [undefined, localhost]) {
  test(`NestJS over ${httpsOptions ? 'HTTPS' : 'HTTP'}: routes, errors, event streams and a forced close`, async (t) => {
    const { outcome, onEngine } = await useNest(t, [], { adapter: 'stock', httpsOptions })
    assert.deepEqual([onEngine, ...outcome.replies.map(({ status }) => status)], [undefined, 201, 200, 404, 200])
    assert.deepEqual(await useNest(t, REGISTER, { adapter: 'stock', httpsOptions }), { outcome, onEngine: 3 })
    for (const adapter of ['engine', 'express']) {
      assert.deepEqual(await useNest(t, [], { adapter, httpsOptions }), { outcome, onEngine: 3 })
    }
  })
}

async function spansOf(t, flags, entry) {
  const program = await serveProgram(t, [...flags, programFile('traced.js')], { given: { entry } })
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`
  await program.ask('POST /notes/7?draft=1', { ...NOTE, headers: { ...NOTE.headers, traceparent } })
  const { spans, replies } = await until(async () => {
    const report = (await program.ask('GET /spans')).json()
    return report.spans.some(({ parent }) => parent === 'b'.repeat(16)) && report
  })
  const own = spans.filter(({ trace }) => trace === 'a'.repeat(32))
  return { spans: own.sort((a, b) => a.name.localeCompare(b.name)), isOnEngine: replies > 0 }
}

test('OpenTelemetry records the server span, its route and its children', async (t) => {
  const { spans, isOnEngine } = await spansOf(t, [], 'node')
  assert.equal(isOnEngine, false)
  assert.ok(spans.some(({ name }) => name === 'POST /notes/:id') && spans.some(({ name }) => name === 'save'))
  assert.deepEqual(await spansOf(t, REGISTER, 'node'), { spans, isOnEngine: true })
  for (const entry of ['http', 'express']) assert.deepEqual(await spansOf(t, [], entry), { spans, isOnEngine: true })
})

test('under the preload, supertest makes its own server on the engine', async (t) => {
  for (const flags of [[], REGISTER]) {
    const program = runProgram(t, [...flags, programFile('supertest.js')])
    assert.equal((await program.told('answered')).isOnEngine, flags === REGISTER)
    assert.equal((await program.ended()).code, 0)
  }
})

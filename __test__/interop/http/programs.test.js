'use strict'
// NestJS, OpenTelemetry and supertest as whole programs: unmodified under the preload, and through our entries.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const path = require('node:path')
const { test } = require('node:test')
const { localhost } = require('../../support/certificates')
const { ask, until } = require('../../support/client')
const { runProgram } = require('../../support/program')
const { askSecurely } = require('../../support/secure')
const { comparable } = require('./sides')

const REGISTER = ['-r', require.resolve('../../../lib/register')]
const NOTE = { headers: { 'Content-Type': 'application/json', Host: 'notes.test' }, body: '{"text":"é"}' }
const KEPT = { headers: { Connection: 'keep-alive' } }
const programFile = (name) => path.join(__dirname, 'programs', name)

/** These packages can take longer to load than a test's usual patience. */
async function start(t, flags, name, given) {
  const program = runProgram(t, [...flags, programFile(name)], { given })
  await Promise.race([once(program.child.stdout, 'data'), once(program.child, 'close')])
  return program
}

async function useNest(t, flags, given) {
  const program = await start(t, flags, 'nest.js', given)
  const { port } = await program.told('listening')
  const send = (line, options) => (given.httpsOptions ? askSecurely : ask)(port, line, options)
  const replies = [await send('POST /notes', { ...NOTE, servername: 'localhost' })]
  for (const line of ['GET /notes/7', 'GET /notes/0', 'GET /events']) replies.push(await send(line, KEPT))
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
  const { port } = await (await start(t, flags, 'traced.js', { entry })).told('listening')
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`
  await ask(port, 'POST /notes/7?draft=1', { ...NOTE, headers: { ...NOTE.headers, traceparent } })
  const { spans, replies } = await until(async () => {
    const report = (await ask(port, 'GET /spans')).json()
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
    const program = await start(t, flags, 'supertest.js')
    assert.equal((await program.told('answered')).isOnEngine, flags === REGISTER)
    assert.equal((await program.ended()).code, 0)
  }
})

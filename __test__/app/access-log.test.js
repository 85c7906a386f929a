'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { accessLog } = require('unode-rs')
const { serveApp } = require('../support/app')
const { gate, head, until } = require('../support/client')

test("a line goes to the App's logger, with what a client wrote escaped", async (t) => {
  const lines = []
  const logger = { error: assert.fail, info: (line) => lines.push(line) }
  const { connect } = await serveApp(t, (app) => app.use(accessLog()), { logger })
  ;(await connect()).send(head('GET /a\\b?\xc2\x9b'))
  assert.match(await until(() => lines[0]), /^\d{4}-\S+Z 127\.0\.0\.1 GET \/a\\x5cb\?\\xc2\\x9b 404 \d+\.\dms$/)
})

test('write gets the fields, for failures and departures too', async (t) => {
  const [entries, arrived] = [[], gate()]
  const { ask, connect } = await serveApp(t, (app) =>
    app
      .use(accessLog({ write: (_line, { route, status, aborted }) => entries.push([route, aborted || status]) }))
      .get('/fail/:id', () => Promise.reject(new Error('no')))
      .get('/hang', () => arrived.open()),
  )
  await ask('GET /fail/1')
  await until(() => entries.length === 1)
  const wire = (await connect()).send(head('GET /hang'))
  await arrived
  wire.socket.destroy()
  await until(() => entries.length === 2)
  assert.deepEqual(entries, [
    ['/fail/:id', 500],
    ['/hang', true],
  ])
})

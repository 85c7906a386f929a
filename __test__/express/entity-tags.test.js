'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { VERSIONS, build, serve } = require('../support/express')

const TEXTS = [0, 1, 55, 64, 1024, 1025, 70_000].flatMap((length) =>
  ['a', 'é', '😀', '\ud800'].map((unit) => unit.repeat(length).slice(0, length)),
)
const BODIES = [...TEXTS, ...TEXTS.map((text) => Buffer.from(text, 'latin1'))]

for (const { name, stock, ours } of VERSIONS) {
  test(`${name}: a body of any length and alphabet gets the tag that Express gives it`, async (t) => {
    const setUp = (app) => app.get('/:index', (req, res) => res.send(BODIES[req.params.index]))
    const servers = await Promise.all([stock, ours].map((express) => serve(t, build(express, setUp))))
    for (const index of BODIES.keys()) {
      const [expected, found] = await Promise.all(servers.map(({ ask }) => ask(`GET /${index}`)))
      assert.equal(found.headers.etag, expected.headers.etag, `body ${index}`)
    }
  })
}

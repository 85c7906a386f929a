'use strict'
// Replies to pipelined requests are kept for one write, also across the pauses that JavaScript takes under load.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { head } = require('../support/client')

test('the replies of a busy crowd all leave, though the last request of each is never answered', async (t) => {
  const { connect } = await serveApp(t, (app) =>
    app
      .get('/never', () => new Promise(() => {}))
      .get('/:number', (req) => {
        for (const end = performance.now() + 0.2; performance.now() < end; );
        return `<${req.params.number}>`
      }),
  )
  const numbers = Array.from({ length: 8 }, (_, number) => number)
  const wires = await Promise.all(Array.from({ length: 20 }, connect))
  for (const wire of wires) wire.send([...numbers, 'never'].map((name) => head(`GET /${name}`)).join(''))
  for (const wire of wires) assert.deepEqual((await wire.received('<7>')).match(/(?<=<)\d/g).map(Number), numbers)
})

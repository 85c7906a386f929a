'use strict'
// What a user's test file does with supertest, for any runner. The preload must have run.

const assert = require('node:assert/strict')
const express = require('express')
const request = require('supertest')

const app = express()
  .use(express.json())
  .post('/echo', (req, res) => res.json({ ...req.body, onEngine: !req.socket.parser }))
  .get('/pieces', (_, res) => res.write('a', () => res.end('b')))

async function exercise() {
  const { body } = await request(app).post('/echo').send({ text: 'é' }).expect(200)
  assert.deepEqual({ ...body }, { text: 'é', onEngine: true })
  await request(app).get('/pieces').expect(200, 'ab')
}

/** `timers` is the runner's object with `useFakeTimers`, if it has one. */
module.exports = (test, timers) => {
  test('with real timers', exercise)
  if (timers) {
    test('under fake timers', async () => {
      timers.useFakeTimers()
      await exercise().finally(() => timers.useRealTimers())
    })
  }
}

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { startExample } = require('../support/examples')

test('hello greets', async (t) => {
  const { ask } = await startExample(t, 'hello.js')
  assert.deepEqual(
    [(await ask('GET /')).text, (await ask('GET /hello/Zo%C3%AB')).json()],
    ['Hello World!', { hello: 'Zoë' }],
  )
})

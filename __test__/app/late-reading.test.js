'use strict'
// A request body that is still on its way when the reply is given.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')

const SIZE = 2_000_000
const FORM = { 'content-length': SIZE, 'content-type': 'multipart/form-data; boundary=b' }

test('a handler may reply first and then read the body', async (t) => {
  const read = gate()
  const { connect } = await serveApp(t, (app) =>
    app.post('/', (req, res) => {
      res.status(202).end()
      read.open(req.body())
    }),
  )
  const wire = (await connect()).send(head('POST /', { 'content-length': 7 }))
  await wire.received('202 Accepted')
  wire.send('{"a":1}')
  assert.deepEqual(await read, { a: 1 })
})

for (const reader of ['stream', 'parts']) {
  test(`a ${reader}() that nobody reads is given up, and the connection goes on`, async (t) => {
    let taken
    const { connect } = await serveApp(t, (app) => {
      app.get('/', () => 'second')
      app.post('/', (req) => {
        taken = req[reader]()
        return 'first'
      })
    })
    const wire = (await connect()).send(head('POST /', FORM) + 'x'.repeat(SIZE) + head('GET /'))
    await wire.received('second')
    await assert.rejects(taken[Symbol.asyncIterator]().next(), { code: 'UNODE_BODY_DISCARDED' })
  })
}

test('a stream that is being read outlasts the reply, however long it pauses', async (t) => {
  let stream
  let size = 0
  const { connect } = await serveApp(t, (app) =>
    app.post('/', (req) => {
      stream = req.stream()
      stream.on('data', (piece) => {
        size += piece.length
      })
      stream.pause()
      return 'accepted'
    }),
  )
  await (await connect()).send(head('POST /', FORM) + 'x'.repeat(SIZE)).received('accepted')
  await sleep(1200)
  stream.resume()
  await until(() => size === SIZE)
})

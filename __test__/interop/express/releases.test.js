'use strict'
// The oldest releases that the fast paths claim to know.

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { pairFor, sideBySide } = require('../../support/express')
const { compareTable } = require('../../support/express-tables')

for (const version of ['express4-oldest', 'express5-oldest'].map((name) => pairFor(require.resolve(name)))) {
  describe(version.name, () => {
    test('random route tables answer as on it', async (t) => {
      for (let seed = 1; seed <= 60; seed++) await compareTable(t, version, seed * 104_729, 30)
    })

    test('bodies, replies and files take the fast paths, and come out as on it', async (t) => {
      const { ours, stock } = version
      assert.ok(ours.json !== stock.json && ours.static !== stock.static && ours.response.send !== stock.response.send)
      const ask = await sideBySide(t, version, (app, express) => {
        app.use(express.json(), express.urlencoded({ extended: false }), express.static(__dirname))
        app.get('/sent', (_req, res) => res.sendFile('package.json', { root: __dirname }))
        app.post('/', (req, res) => res.json([req.body, req.query]))
      })
      for (const [type, body] of Object.entries({ json: '{"a":"é"}', 'x-www-form-urlencoded': 'a=%C3%A9' })) {
        const reply = await ask('POST /?b=1', { headers: { 'Content-Type': `application/${type}` }, body })
        assert.deepEqual(reply.json(), [{ a: 'é' }, { b: '1' }])
      }
      for (const line of ['GET /package.json', 'GET /sent']) {
        assert.equal((await ask(line)).json().private, true)
        assert.equal((await ask(line, { headers: { Range: 'bytes=0-0' } })).text, '{')
      }
    })
  })
}

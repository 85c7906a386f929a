'use strict'
// It rewrites Express's classes for the whole process, so it has a file to itself.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { sideBySide } = require('../../support/express')
const { express4 } = require('./versions')

require('express-async-errors')

test('express-async-errors', async (t) => {
  const ask = await sideBySide(t, express4, (app, express) => {
    const reject = async (req) => Promise.reject(new Error(`rejected ${req.originalUrl}`))
    app.use('/nested', express.Router().get('/', reject).param('id', reject).get('/:id', assert.fail))
    app.use((error, _req, res, _next) => res.status(500).send(error.message))
  })
  for (const path of ['/nested', '/nested/1']) assert.equal((await ask(`GET ${path}`)).text, `rejected ${path}`)
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { noConda, shell, tool } = require('./project')

test('actionlint accepts the workflow', { skip: noConda }, () => {
  assert.equal(shell([tool('rust/bin/actionlint'), '.github/workflows/ci.yml']), '')
})

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { noConda, pathWith, shell, tool } = require('./project')

// `npm test` covers the Node that is running.
const majors = [20, 22, 24, 26].filter((major) => major !== Number.parseInt(process.versions.node, 10))
/** What these test does not depend on the Node. */
const SKIPPED = ['leader-contracts', 'types'].map((folder) => `--without=${folder}`)

for (const major of majors) {
  test(`the same binary passes the JavaScript tests on Node ${major}`, { skip: noConda }, () => {
    const env = { PATH: pathWith(tool(`node-${major}/bin`)) }
    assert.ok(shell(['node', '--version'], { env }).startsWith(`v${major}.`))
    assert.match(shell(['node', 'scripts/test.js', '--prebuilt', ...SKIPPED], { env }), /pass [1-9]/)
  })
}

'use strict'
// Each file of cases/ must compile, which includes failing wherever it says that an error is expected.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { entries } = require('../support/entries')
const { RESOLUTIONS, compile, complaints } = require('./compiler')

const folder = path.join(__dirname, 'cases')
const cases = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')])

/** A `.ts` case is compiled both as CommonJS and as ESM. */
const sources = Object.fromEntries(
  cases.flatMap(([name, text]) => {
    const names = name.endsWith('.ts') ? ['.cts', '.mts'].map((ending) => name.replace(/\.ts$/, ending)) : [name]
    return names.map((variant) => [`cases/${variant}`, text])
  }),
)

for (const resolution of Object.keys(RESOLUTIONS)) {
  test(`the cases compile as CommonJS and as ESM under ${resolution} resolution`, () => {
    assert.equal(complaints(compile(sources, resolution)), '')
  })
}

test('every entry has a case', () => {
  const untested = entries.filter((entry) => !cases.some(([, text]) => text.includes(`'${entry}'`)))
  assert.deepEqual(untested, [])
})

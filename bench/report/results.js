'use strict'
// Keeps each suite's last result in bench/results, and publishes what is kept there.

const fs = require('node:fs')
const path = require('node:path')
const { chartOf } = require('./chart')
const { pageOf } = require('./page')

/** @typedef {import('./page').Result} Result */

const BENCH = path.join(__dirname, '..')
const DOCS = path.join(BENCH, '../docs')
const CHART = 'performance.svg'

/** @param {string} name */
const fileOf = (name) => path.join(BENCH, 'results', `${name}.json`)

/** @param {string} file */
const textIfAny = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : undefined)

/** @param {Result} result */
function keep(result) {
  fs.mkdirSync(path.dirname(fileOf(result.name)), { recursive: true })
  fs.writeFileSync(fileOf(result.name), JSON.stringify(result))
}

/** @param {string[]} names of the suites, in the page's order */
function publish(names) {
  /** @type {Result[]} */
  const results = names.flatMap((name) => JSON.parse(textIfAny(fileOf(name)) ?? '[]'))
  if (results.length === 0) throw new Error('There are no results to publish. Run a suite first.')
  fs.mkdirSync(DOCS, { recursive: true })
  const [ordinary, hello] = ['ordinary-load', 'hello'].map((suite) => results.find(({ name }) => name === suite))
  if (ordinary && hello) {
    const panels = [
      { heading: 'At 5,000 requests a second', table: ordinary.tables[0] },
      { heading: 'Saturated', table: hello.tables[0] },
    ]
    const caption = `Median and range of ${hello.rounds} rounds. ${hello.machine}.`
    fs.writeFileSync(
      path.join(DOCS, CHART),
      chartOf('Hello world on one core: requests per CPU second', panels, caption),
    )
  }
  const tuning = textIfAny(path.join(BENCH, 'tuning.md'))
  fs.writeFileSync(path.join(DOCS, 'performance.md'), pageOf(results, { tuning }))
  const missing = names.filter((name) => !results.some((result) => result.name === name))
  console.log(`Wrote docs/performance.md${missing.length ? `, without ${missing.join(', ')}` : ''}`)
}

module.exports = { keep, publish }

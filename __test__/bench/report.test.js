'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { chartOf } = require('../../bench/report/chart')
const { median, withSpread } = require('../../bench/report/figures')
const { pageOf } = require('../../bench/report/page')
const { tableText } = require('../../bench/report/table')

const table = {
  title: 'Text & more',
  columns: ['Server', 'Requests/s', 'CPU µs/request'],
  rows: [
    ['unode-rs', [900, 1000, 1100], [10]],
    ['a|b <c>', [2000], [5]],
  ],
  losses: ['throughput is 0.50 times that of the other'],
  absent: ['Go (not installed)'],
}
const result = { name: 'one', title: 'One', date: '2026-01-01', rounds: 3, flags: '--rounds 3', tables: [table] }

test('samples are shown as their median and range, ordered by value', () => {
  assert.equal(median([100, 9, 20, 10]), 15)
  assert.equal(withSpread([123_456, 9000, 20_049]), '20,000 (9,000–123,000)')
  assert.equal(withSpread([1.234]), '1.23')
})

test('a table names the peers that did not run', () => {
  const text = tableText(table)
  assert.ok(text.includes('| unode-rs | 1,000 (900–1,100) | 10 |\n| a\\|b <c> | 2,000 | 5 |'), text)
  assert.match(text, /Not measured: Go \(not installed\)/)
})

test('a figure that could not be computed is not shown as zero', () => {
  const kept = JSON.parse(JSON.stringify({ ...table, rows: [['x', 1 / 0, [Number.NaN]]] }))
  assert.ok(tableText(kept).includes('| x | – | – |'))
})

test('the page gathers the losses before the method and the suites, and says which suite ran where', () => {
  const results = [
    { ...result, machine: 'Small', versions: ['Node 20'] },
    { ...result, title: 'Two', machine: 'Large', versions: ['Node 24'] },
  ]
  const page = pageOf(results, { tuning: '## Tuning\n' })
  assert.match(page, /- One, \*Text & more\*: throughput.*For One: Small.*Node 20.*For Two: Large.*Node 24.*### Text/s)
  assert.ok(page.endsWith('\n\n## Tuning\n'))
})

test('the page leads with the pairs that were measured, compared round by round', () => {
  const rows = [
    ['unode-rs', 0, [10, 20, 40]],
    ['node:http', 0, [40, 20, 120]],
  ]
  const page = pageOf([{ ...result, name: 'hello', versions: [], tables: [{ ...table, rows }] }], {})
  assert.match(
    page,
    /--: \|\n\| Hello world, saturated \| node:http \| 40 \| 20 \| 3 \|\n\n## Where unode-rs is behind/,
  )
})

test("the chart's bars are in proportion from zero, fastest first, and its text stays text", () => {
  const chart = chartOf(table.title, [{ heading: 'One', table }], 'A caption')
  const [first, second] = [...chart.matchAll(/<rect x="\d+" y="\d+" width="([\d.]+)"/g)].map((bar) => Number(bar[1]))
  assert.equal(first, second * 2)
  assert.ok(!chart.includes('<c>') && !chart.includes(' & '))
})

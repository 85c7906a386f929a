'use strict'
// The table that the page leads with: one pair of servers from each of a dozen tables.

const { median, ratios } = require('./figures')

const CPU = 'CPU µs/request'

/** The label, the suite, the position of its table, our row, and the row beside it. */
const PAIRS = /** @type {const} */ ([
  ['Hello world, 5,000 a second', 'ordinary-load', 0, 'unode-rs', 'node:http'],
  ['Hello world, 5,000 a second', 'ordinary-load', 0, 'unode-rs', 'uWebSockets.js'],
  ['Fastify under the preload, 2,000 a second', 'ordinary-load', 1, 'unode-rs under Fastify', 'Fastify'],
  ['Express, 2,000 a second', 'ordinary-load', 2, 'unode-rs/express', 'Express'],
  ['Hono, 2,000 a second', 'ordinary-load', 3, 'unode-rs/fetch', '@hono/node-server'],
  ['Hello world, saturated', 'hello', 0, 'unode-rs', 'node:http'],
  ['Hello world, saturated', 'hello', 0, 'unode-rs', 'uWebSockets.js'],
  ['A validated POST, saturated', 'validation', 1, 'unode-rs', 'Fastify'],
  ['Express, saturated', 'express', 0, 'unode-rs/express', 'Express'],
  ['Next.js under the preload, saturated', 'next', 0, 'unode-rs', 'Node'],
  ['The same, with the reply cache', 'next', 0, 'unode-rs with --cache', 'Node'],
  ['Verdaccio under the preload, saturated', 'programs', 0, 'unode-rs', 'Node'],
  ['json-server under the preload, saturated', 'programs', 1, 'unode-rs', 'Node'],
])

/**
 * One server's CPU per request, round by round. `undefined` if it was not measured.
 * @param {import('./table').Table | undefined} table
 * @param {string} server
 */
const costsOf = (table, server) =>
  /** @type {number[] | undefined} */ (table?.rows.find(([name]) => name === server)?.[table.columns.indexOf(CPU)])

/**
 * @param {import('./page').Result[]} results
 * @returns {import('./table').Table}
 */
function summaryOf(results) {
  const rows = PAIRS.flatMap(([label, suite, position, ourName, peerName]) => {
    const table = results.find(({ name }) => name === suite)?.tables[position]
    const [ours, peer] = [costsOf(table, ourName), costsOf(table, peerName)]
    return ours && peer ? [[label, peerName, median(peer), median(ours), median(ratios(peer, ours))]] : []
  })
  return {
    title: 'CPU per request',
    note: 'On one core. The last column is how many times as many requests unode-rs serves per CPU second.',
    columns: ['Workload', 'Beside', 'Its µs', 'unode-rs µs', '×'],
    rows,
  }
}

module.exports = { summaryOf, costsOf }

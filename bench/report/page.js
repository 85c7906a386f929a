'use strict'
// docs/performance.md, from the results of the suites.

const { tableText } = require('./table')

/**
 * @typedef {object} Result
 * @property {string} name
 * @property {string} title
 * @property {string} [about]
 * @property {string} date
 * @property {number} rounds
 * @property {number} seconds
 * @property {string} machine
 * @property {string[]} versions
 * @property {import('./table').Table[]} tables
 */

const METHOD = `Every server's answer is checked before it is timed, and a failed request voids its figures. Every handler runs for
every request: none is a constant that a framework could answer by itself. The servers of a table are started and warmed,
and then loaded in turns over loopback. Unless a table says otherwise, the server has one core for all of its threads, and
wrk has another and keeps 100 connections alive.

- A cell such as \`50 (48–53)\` is the median of the rounds, with the least and the most. Where two ranges overlap, take the
  servers as level.
- A ratio is the median of the ratios within each round. Above 1 is better than the server that the column names.
- CPU per request counts user and kernel time in all of the server's threads and processes. It separates fast servers
  better than requests a second, which stop rising once the load generator fills its own core.
- JavaScript thread is the part of that CPU time which the main thread spent. The rest of that thread's time is the application's.
- Peak MiB is the highest resident memory of the server's processes.`

/**
 * One heading for each machine and set of versions, since suites can be run apart.
 * @param {Result[]} results
 */
function setups(results) {
  /** @param {Result} result */
  const setupOf = ({ machine, versions }) => `${machine}.\n\nVersions: ${versions.join(', ')}.`
  const distinct = [...new Set(results.map(setupOf))]
  return distinct.map((setup) => {
    const titles = results.filter((result) => setupOf(result) === setup).map(({ title }) => title)
    return distinct.length > 1 ? `For ${titles.join('; ')}: ${setup}` : setup
  })
}

/** @param {Result[]} results */
function losses(results) {
  const lines = results.flatMap(({ title, tables }) =>
    tables.flatMap((table) =>
      table.losses?.length ? `- ${title}, *${table.title}*: ${table.losses.join('; ')}.` : [],
    ),
  )
  return lines.join('\n') || 'No peer was ahead in this run.'
}

/** @param {Result} result */
function section({ name, title, about, date, rounds, seconds, tables }) {
  const command = `npm run bench -- ${name} --rounds ${rounds} --seconds ${seconds}`
  return [`## ${title}`, about, `Measured on ${date} with \`${command}\`.`, ...tables.map(tableText)]
}

/**
 * @param {Result[]} results
 * @param {{ chart?: string, tuning?: string }} extras the chart's address, and the text of bench/tuning.md
 */
function pageOf(results, { chart, tuning }) {
  const paragraphs = [
    '# Performance',
    '`npm run bench` writes this page from its results, so edits here are lost. [bench/README.md](../bench/README.md) says how to run it.',
    chart && `![Hello world on one core, beside the peers](${chart})`,
    '## Machine and versions',
    ...setups(results),
    '## Method',
    METHOD,
    '## Where unode-rs is behind',
    losses(results),
    ...results.flatMap(section),
    tuning?.trim(),
  ]
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`
}

module.exports = { pageOf }

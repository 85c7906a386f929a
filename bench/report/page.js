'use strict'
// docs/performance.md, from the results of the suites.

const { summaryOf } = require('./summary')
const { tableText } = require('./table')

/**
 * @typedef {object} Result
 * @property {string} name
 * @property {string} title
 * @property {string} [about]
 * @property {string} date
 * @property {number} rounds
 * @property {string} flags of the command line
 * @property {string} machine
 * @property {string[]} versions
 * @property {import('./table').Table[]} tables
 */

const METHOD = `Every server's answer is checked before it is timed, and a failed request voids its figures. Except where a cache is
measured, every handler runs for every request: none is a constant that a framework could answer by itself. The servers of a table are started and warmed,
and then loaded in turns over loopback. Unless a table says otherwise, the server has one core for all of its threads, and
wrk has another and keeps 100 connections alive. HTTP/2 is loaded by h2load. At a fixed rate, a Node script sends over 50
connections, for three times as long.

- A cell such as \`50 (48–53)\` is the median of the rounds, with the least and the most. Where two ranges overlap, take the
  servers as level.
- A ratio is the median of the ratios within each round. Above 1 is better than the server that the column names.
- CPU per request counts user and kernel time in all of the server's threads and processes. It separates fast servers
  better than requests a second, which stop rising once the load generator fills its own core.
- Peak MiB is the highest resident memory of the server's processes.`

/**
 * One paragraph for each machine, command and set of versions, since suites can be run apart.
 * @param {Result[]} results
 */
function setups(results) {
  /** @param {Result} result */
  const setupOf = ({ machine, versions, date, flags }) =>
    `${machine}. Measured on ${date} with \`npm run bench -- ${flags}\`, on the addon of \`npm run build\`, which has no profile-guided optimisation. Versions: ${versions.join(', ')}.`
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
const section = ({ name, title, about, tables }) => [`## ${title} (\`${name}\`)`, about, ...tables.map(tableText)]

/**
 * @param {Result[]} results
 * @param {{ tuning?: string }} extras the text of bench/tuning.md
 */
function pageOf(results, { tuning }) {
  const paragraphs = [
    '# Performance',
    '`npm run bench` writes this page from its results, so edits here are lost. [bench/README.md](../bench/README.md) says how to run it.',
    '## At a glance',
    tableText(summaryOf(results)),
    '## Where unode-rs is behind',
    'For the first row of unode-rs in each table. Peak memory, p99 and idle connections are only in the tables.',
    losses(results),
    '## Method',
    METHOD,
    ...setups(results),
    ...results.flatMap(section),
    tuning?.trim(),
  ]
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`
}

module.exports = { pageOf }

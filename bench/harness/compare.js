'use strict'
// The usual table: several servers under one load, with what each request costs them.

const { median, ratios } = require('../report/figures')
const { checkAnswer } = require('./answer')
const { atFixedRate } = require('./fixed-rate')
const { wrk } = require('./load')
const { settings } = require('./settings')
const { inTurns, progress } = require('./turns')
const { measure, runTimeOf } = require('./usage')

/** @typedef {import('./turns').Measured} Measured */

/** A measurement at a fixed rate lasts this many times the usual, so that opening its connections counts for little. */
const RATE_DURATION = 3

/**
 * Names the peers that beat the first of our servers on one figure.
 * @param {Measured[]} measured
 * @param {string} figure a key of the samples
 * @param {{ label: string, more?: boolean }} meaning `more` if a higher figure is better
 * @returns {string[]}
 */
function lossesOn(measured, figure, { label, more = false }) {
  const own = measured.find((entrant) => entrant.ours)
  if (!own) return []
  const ahead = measured.flatMap(({ name, ours, samples }) => {
    if (ours) return []
    const ratio = median(ratios(own.samples[figure], samples[figure]))
    return (more ? ratio < 0.995 : ratio > 1.005) ? `${ratio.toFixed(2)} times that of ${name}` : []
  })
  return ahead.length ? [`${label} is ${ahead.join(', ')}`] : []
}

/**
 * @param {Measured[]} measured
 * @param {string} [baseline]
 */
const baseOf = (measured, baseline) =>
  measured.find(({ name }) => name === baseline) ?? measured.find(({ ours }) => !ours) ?? measured[0]

/**
 * @typedef {object} Plan
 * @property {string} title
 * @property {string} [note]
 * @property {import('./contenders').Contender[]} servers
 * @property {string} [baseline] whom the ratios are against; by default the first peer that ran
 * @property {import('./load').Request} request
 * @property {import('./answer').Answer} answer
 * @property {Partial<Parameters<typeof wrk>[2]>} [load]
 * @property {typeof wrk} [tool]
 * @property {Parameters<typeof checkAnswer>[3]} [ask] the client that checks the answer
 * @property {'http' | 'https'} [scheme]
 */

/**
 * @param {Plan} plan
 * @returns {Promise<import('../report/table').Table>}
 */
async function compare({ title, note, servers, baseline, request, answer, load, tool = wrk, ask, scheme = 'http' }) {
  progress(title)
  const pinned = load?.pinned ?? true
  /** @param {import('./server').Server} server */
  const originOf = ({ origin }) => origin.replace('http', scheme)
  const { measured, absent } = await inTurns(servers, {
    pinned,
    check: (server) => checkAnswer(originOf(server), request, answer, ask),
    warm: (server) => tool(originOf(server), request, { ...load, seconds: settings.seconds }),
    sample: (server) => measure(server, () => tool(originOf(server), request, { seconds: settings.seconds, ...load })),
  })
  const base = baseOf(measured, baseline)
  return {
    title,
    note,
    absent,
    columns: ['Server', 'Requests/s', 'CPU µs/request', `× ${base?.name}, per CPU second`, 'Peak MiB'],
    rows: measured.map(({ name, samples }) => [
      name,
      median(samples.perSecond),
      samples.cpuUs,
      median(ratios(base.samples.cpuUs, samples.cpuUs)),
      Math.max(...samples.peakMb),
    ]),
    // On one core, throughput follows from the CPU that a request takes.
    losses: pinned
      ? lossesOn(measured, 'cpuUs', { label: 'CPU per request' })
      : lossesOn(measured, 'perSecond', { label: 'throughput', more: true }),
  }
}

/**
 * The same below saturation, where every server answers all that it is sent, and only the cost differs.
 * @param {Pick<Plan, 'title' | 'note' | 'servers' | 'baseline' | 'request' | 'answer'> & { rate: number }} plan
 * @returns {Promise<import('../report/table').Table>}
 */
async function compareAtRate({ title, note, servers, baseline, request, answer, rate }) {
  progress(title)
  const { seconds } = settings
  const { measured, absent } = await inTurns(servers, {
    check: ({ origin }) => checkAnswer(origin, request, answer),
    warm: ({ origin }) => wrk(origin, request, { seconds }),
    async sample({ origin, pid }) {
      const before = runTimeOf(pid)
      const { requests, ...latencies } = await atFixedRate({
        origin,
        ...request,
        rate,
        seconds: RATE_DURATION * seconds,
      })
      const cpuUs = (runTimeOf(pid) - before) / requests
      if (!(cpuUs > 0)) throw new Error('the kernel keeps no schedstat')
      return { cpuUs, ...latencies }
    },
  })
  const base = baseOf(measured, baseline)
  return {
    title,
    note,
    absent,
    columns: ['Server', 'CPU µs/request', `× ${base?.name}, per CPU second`, 'p50 µs', 'p99 µs'],
    rows: measured.map(({ name, samples }) => [
      name,
      samples.cpuUs,
      median(ratios(base.samples.cpuUs, samples.cpuUs)),
      median(samples.p50Us),
      median(samples.p99Us),
    ]),
    losses: [
      ...lossesOn(measured, 'cpuUs', { label: 'CPU per request' }),
      ...lossesOn(measured, 'p50Us', { label: 'p50' }),
    ],
  }
}

/**
 * A table for each scenario, whose plan is completed from `shared`.
 * @param {Partial<Plan>} shared
 * @param {Partial<Plan>[]} scenarios
 */
async function compareEach(shared, scenarios) {
  const tables = []
  for (const scenario of scenarios) tables.push(await compare(/** @type {Plan} */ ({ ...shared, ...scenario })))
  return tables
}

module.exports = { compare, compareAtRate, compareEach, lossesOn }

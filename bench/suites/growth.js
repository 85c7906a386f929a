'use strict'

const { checkAnswer } = require('../harness/answer')
const { wrk } = require('../harness/load')
const { settings } = require('../harness/settings')
const { inTurns, progress } = require('../harness/turns')
const { measure } = require('../harness/usage')
const { median, ratios } = require('../report/figures')
const { app, download, ourExpress, upload } = require('../servers')

const ROUTE_COUNTS = [100, 1000, 10_000]
const BODY_KIB = [64, 1024, 8192]

/**
 * @typedef {Pick<import('../harness/compare').Plan, 'request' | 'answer' | 'load'>} Workload
 * @typedef {Workload & { server: import('../harness/contenders').Contender }} Case
 */

/**
 * One server at several sizes.
 * @param {{ title: string, unit: string, sizes: number[], note: string }} table
 * @param {(size: number) => Case} caseOf
 * @returns {Promise<import('../report/table').Table>}
 */
async function growth({ title, unit, sizes, note }, caseOf) {
  progress(title)
  const cases = new Map(sizes.map((size) => [`${size} ${unit}`, caseOf(size)]))
  /** @param {{ name: string }} contender */
  const workOf = ({ name }) => /** @type {Case} */ (cases.get(name))
  /** @type {(origin: string, work: Workload) => ReturnType<typeof wrk>} */
  const send = (origin, { request, load }) => wrk(origin, request, { seconds: settings.seconds, ...load })
  const { measured } = await inTurns(
    [...cases].map(([name, { server }]) => ({ ...server, name })),
    {
      check: ({ origin }, contender) => checkAnswer(origin, workOf(contender).request, workOf(contender).answer),
      warm: ({ origin }, contender) => send(origin, workOf(contender)),
      sample: (server, contender) => measure(server, () => send(server.origin, workOf(contender))),
    },
  )
  return {
    title,
    note,
    columns: ['Size', '× the first size', 'CPU µs/request', '× the first cost', 'Requests/s'],
    rows: measured.map(({ name, samples }, index) => [
      name,
      sizes[index] / sizes[0],
      samples.cpuUs,
      median(ratios(samples.cpuUs, measured[0].samples.cpuUs)),
      samples.perSecond,
    ]),
  }
}

/** @param {import('../harness/contenders').Contender} server */
const byRoutes = (server) =>
  growth(
    { title: `Routes, on ${server.name}`, unit: 'routes', sizes: ROUTE_COUNTS, note: 'The last route is asked for.' },
    (count) => ({
      server: { ...server, env: { ...server.env, ROUTES: String(count) } },
      request: { path: `/section${count - 1}/found` },
      answer: { body: 'found' },
    }),
  )

/**
 * @param {string} title
 * @param {(bytes: number) => Workload} workload
 */
const byBody = (title, workload) =>
  growth({ title, unit: 'KiB', sizes: BODY_KIB, note: 'Over 16 connections.' }, (size) => ({
    server: { ...app, env: { BYTES: String(size * 1024) } },
    ...workload(size * 1024),
  }))

module.exports = {
  title: 'How cost grows',
  about: 'The cost of a request should stay flat as routes are added, and grow no faster than its body.',
  position: 8,
  run: async () => [
    await byRoutes(app),
    await byRoutes(ourExpress({ SCENARIO: 'sections' })),
    await byBody('Reply size', download),
    await byBody('Upload size', upload),
  ],
}

'use strict'

const { checkAnswer } = require('../harness/answer')
const { lossesOn } = require('../harness/compare')
const { atFixedRate } = require('../harness/fixed-rate')
const { wrk } = require('../harness/load')
const { startServer } = require('../harness/server')
const { settings } = require('../harness/settings')
const { inTurns } = require('../harness/turns')
const { usageOf } = require('../harness/usage')
const { everyone, hello } = require('../servers')

/** Low enough for the slowest peer to keep up. */
const RATE = 4000

/** @param {import('../harness/contenders').Contender} contender */
async function coldStart({ command, env }) {
  const began = performance.now()
  const server = await startServer(await command(), { env })
  try {
    await checkAnswer(server.origin, hello.request, hello.answer)
    return { startMs: performance.now() - began, startMb: usageOf(server.pid).peakMb }
  } finally {
    await server.stop()
  }
}

async function run() {
  const { seconds } = settings
  const { measured, absent } = await inTurns(everyone, {
    check: ({ origin }) => checkAnswer(origin, hello.request, hello.answer),
    warm: ({ origin }) => wrk(origin, hello.request, { seconds }),
    sample: async ({ origin }, contender) => ({
      ...(await atFixedRate({ origin, ...hello.request, rate: RATE, seconds })),
      ...(await coldStart(contender)),
    }),
  })
  return [
    {
      title: `Latency at ${RATE.toLocaleString('en-US')} requests a second`,
      note: 'Hello world on a fixed schedule over 50 connections. A request counts from when it was due, so a stall is charged in full. The figures include the time of the client, a Node script.',
      columns: ['Server', 'p50 µs', 'p99 µs'],
      rows: measured.map(({ name, samples }) => [name, samples.p50Us, samples.p99Us]),
      losses: [...lossesOn(measured, 'p50Us', { label: 'p50' }), ...lossesOn(measured, 'p99Us', { label: 'p99' })],
      absent,
    },
    {
      title: 'Start-up',
      note: 'From starting the process to its first answer, and its resident memory then.',
      columns: ['Server', 'Milliseconds', 'MiB'],
      rows: measured.map(({ name, samples }) => [name, samples.startMs, samples.startMb]),
      losses: [
        ...lossesOn(measured, 'startMs', { label: 'start-up time' }),
        ...lossesOn(measured, 'startMb', { label: 'memory' }),
      ],
      absent,
    },
  ]
}

module.exports = { title: 'Latency and start-up', position: 2, run }

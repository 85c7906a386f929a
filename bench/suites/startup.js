'use strict'

const { checkAnswer } = require('../harness/answer')
const { lossesOn } = require('../harness/compare')
const { startServer } = require('../harness/server')
const { inTurns } = require('../harness/turns')
const { usageOf } = require('../harness/usage')
const { app, bun, fastify, hello, nodeHttp, uws } = require('../servers')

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
  const { measured, absent } = await inTurns([app, uws, bun, nodeHttp, fastify], {
    check: ({ origin }) => checkAnswer(origin, hello.request, hello.answer),
    sample: (_server, contender) => coldStart(contender),
  })
  return [
    {
      title: 'To the first reply',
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

module.exports = { title: 'Start-up', run }

'use strict'

const { checkAnswer } = require('../harness/answer')
const { lossesOn } = require('../harness/compare')
const { onNode, ours } = require('../harness/contenders')
const { inOpenLoop } = require('../harness/open-loop')
const { settings } = require('../harness/settings')
const { inTurns } = require('../harness/turns')
const { hello } = require('../servers')

const COST = 2
const DEADLINE = 100
const CAPACITY = 1000 / COST

async function run() {
  const env = { COST: String(COST), DEADLINE: String(DEADLINE) }
  const servers = [ours('unode-rs', 'busy.js', env), onNode('Fastify', 'busy.js', { ...env, PEER: 'fastify' })]
  const schedule = { ...hello.request, seconds: settings.seconds, deadline: DEADLINE }
  const { measured, absent } = await inTurns(servers, {
    check: ({ origin }) => checkAnswer(origin, hello.request, hello.answer),
    warm: ({ origin }) => inOpenLoop({ ...schedule, origin, rate: CAPACITY / 2 }),
    sample: ({ origin }) => inOpenLoop({ ...schedule, origin, rate: 2 * CAPACITY }),
  })
  const rows = measured.map(({ name, samples: { succeeded, inTime, refused, p50, slowest } }) => {
    return [name, succeeded, succeeded.map((rate) => (100 * rate) / CAPACITY), inTime, refused, p50, slowest]
  })
  const table = {
    title: `${2 * CAPACITY} requests a second for a handler that can serve ${CAPACITY}`,
    note: `The handler computes for ${COST} ms. unode-rs has \`handlerTimeout: ${DEADLINE}\`. Fastify has no deadline, so its latency grows for as long as the load lasts. The first second is not counted, and latencies are those of successes.`,
    columns: [
      'Server',
      'Successes a second',
      '% of capacity',
      `Within ${DEADLINE} ms`,
      '503s a second',
      'Median ms',
      'Slowest ms',
    ],
    losses: lossesOn(measured, 'succeeded', { label: 'successes a second', more: true }),
  }
  return [{ ...table, rows, absent }]
}

module.exports = { title: 'Overload', position: 20, run }

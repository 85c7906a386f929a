'use strict'

const os = require('node:os')
const { compare } = require('../harness/compare')
const { ours } = require('../harness/contenders')

const counts = [1, 2, 4, 8].filter((count) => count <= os.availableParallelism())

module.exports = {
  title: 'Threads',
  about: 'How a handler that is bound by the CPU scales with `threads`.',
  position: 6,
  run: async () => [
    await compare({
      title: 'Counting the primes up to 20,000',
      note: 'Over 32 connections. Nothing is pinned, so the server shares the cores with wrk.',
      servers: counts.map((count) => ours(`threads: ${count}`, 'computing.js', { THREADS: String(count) })),
      request: { path: '/primes/20000' },
      answer: { body: '2262' },
      load: { pinned: false, connections: 32 },
    }),
  ],
}

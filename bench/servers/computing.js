'use strict'
// An App whose handler keeps its JavaScript thread busy.

const { App } = require('unode-rs')
const { port, host } = require('./work')

/** @param {number} limit */
function countPrimes(limit) {
  let count = 0
  for (let candidate = 2; candidate <= limit; candidate++) {
    let divisor = 2
    while (divisor * divisor <= candidate && candidate % divisor !== 0) divisor++
    if (divisor * divisor > candidate) count++
  }
  return count
}

new App({ threads: Number(process.env.THREADS) })
  .get('/primes/:limit', (req) => String(countPrimes(Number(req.params.limit))))
  .listen({ port, host })

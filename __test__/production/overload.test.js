'use strict'
// Which queued requests run under a `handlerTimeout`, on a clock that the test moves.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { admitting } = require('../../lib/core/exchange/admission')
const native = require('../../lib/native')

const TIMEOUT = 100

/** One thread takes requests in turn. Gives the latency of each, or `null` if it did not run. */
function simulate(t, arrivals, costOf) {
  let now = 0
  t.mock.method(native, 'now', () => now)
  const admit = admitting((exchange) => {
    now += costOf(exchange.deadline.arrival)
    exchange.latency = now - exchange.deadline.arrival
  })
  return arrivals.map((arrival) => {
    const exchange = { deadline: { arrival, expiry: arrival + TIMEOUT }, latency: null }
    now = Math.max(now, arrival)
    admit(exchange)
    return exchange.latency
  })
}

for (const cost of [2, 20]) {
  test(`at twice the capacity of a ${cost} ms handler, the thread's time goes to replies that are in time`, (t) => {
    const flood = Array.from({ length: 2000 }, (_, index) => (index * cost) / 2)
    const burst = Array(Math.floor(90 / cost)).fill(flood.at(-1) + 1000)
    const latencies = simulate(t, [...flood, ...burst], () => cost)
    const inTime = (latency) => latency !== null && latency < TIMEOUT
    assert.ok(latencies.slice(0, flood.length).filter(inTime).length > 0.95 * (flood.length / 2))
    assert.ok(latencies.slice(flood.length).every(inTime), 'a later burst may use the whole timeout again')
  })
}

test('after a single stall, only the overdue requests are passed over', (t) => {
  const latencies = simulate(t, [0, 10, 20, 60, 140], (arrival) => (arrival === 0 ? 150 : 1))
  assert.deepEqual(latencies, [150, null, null, 91, 12])
})

'use strict'
// Runs one thread's collectors for a scrape. One that fails is left out, and costs the others nothing.

const { codedError, messageOf } = require('../errors')
const { clearTimeout, setTimeout } = require('../timers')
const { Families } = require('./families')

const PATIENCE = 10_000

/**
 * @param {import('./index').Collector} collector
 * @returns {Promise<unknown>}
 */
async function inTime(collector) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`it gave nothing in ${PATIENCE} ms`)), PATIENCE).unref()
  })
  try {
    return await Promise.race([collector(), late])
  } finally {
    clearTimeout(timer)
  }
}

class Collection {
  #isRunning = false
  /** Logged already, and not again until they have succeeded. @type {WeakSet<import('./index').Collector>} */
  #failing = new WeakSet()
  #label
  #give

  /**
   * @param {number} label the thread's
   * @param {(families: import('../../native/binding').MetricFamily[]) => void} give
   */
  constructor(label, give) {
    this.#label = label
    this.#give = give
  }

  /**
   * A scrape that comes while it runs shares the outcome.
   * @param {import('./index').Member[]} members
   */
  async run(members) {
    if (this.#isRunning) return
    this.#isRunning = true
    const collectors = [
      ...new Map(members.flatMap(({ collectors, report }) => [...collectors].map((each) => [each, report]))),
    ]
    const outcomes = await Promise.allSettled(collectors.map(([collector]) => inTime(collector)))
    this.#isRunning = false
    const families = new Families(this.#label)
    for (const [index, [collector, report]] of collectors.entries()) {
      const outcome = outcomes[index]
      try {
        if (outcome.status === 'rejected') throw outcome.reason
        families.add(outcome.value)
        this.#failing.delete(collector)
      } catch (cause) {
        const message = `A function of collectMetrics() is left out of /metrics: ${messageOf(cause)}`
        if (!this.#failing.has(collector)) report(codedError('UNODE_COLLECTOR_FAILED', message, { cause }))
        this.#failing.add(collector)
      }
    }
    this.#give(families.list())
  }
}

module.exports = { Collection }

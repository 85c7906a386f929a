'use strict'
// Measures servers in turns, so that a slow spell of the machine falls on all of them.

const { startServer } = require('./server')
const { settings } = require('./settings')

/**
 * @typedef {import('./contenders').Contender} Contender
 * @typedef {import('./server').Server} Server
 * @typedef {(server: Server, contender: Contender) => Promise<unknown>} Step
 * @typedef {Contender & { samples: Record<string, number[]> }} Measured
 */

/** @param {string} line */
const progress = (line) => process.stderr.write(`  ${line}\n`)

/**
 * One line, without the paths of this machine, since it is published.
 * @param {unknown} error
 */
const reasonOf = (error) =>
  String(error instanceof Error ? error.message : error)
    .split('\n')[0]
    .replace(/^\s*Error: /i, '')
    .replace(/(?:\/[\w.@+-]+){2,}\//g, '')

/**
 * Starts and checks every server, warms each, and then takes `sample` of each once a round.
 * A peer that fails at any point is left out, and `absent` says why.
 * @param {Contender[]} contenders
 * @param {object} plan
 * @param {Step} plan.check throws if the answer is wrong
 * @param {Step} [plan.warm]
 * @param {(...args: Parameters<Step>) => Promise<Record<string, number>>} plan.sample
 * @param {boolean} [plan.pinned] false lets the servers use every core
 * @returns {Promise<{ measured: Measured[], absent: string[] }>}
 */
async function inTurns(contenders, { check, warm, sample, pinned = true }) {
  /** @type {Map<Measured, Server>} */
  const running = new Map()
  /** @type {string[]} */
  const absent = []

  /**
   * @param {Measured} entrant
   * @param {() => Promise<unknown>} step
   */
  async function attempt(entrant, step) {
    try {
      await step()
    } catch (error) {
      if (entrant.ours) throw new Error(`${entrant.name}: ${reasonOf(error)}`, { cause: error })
      absent.push(`${entrant.name} (${reasonOf(error)})`)
      progress(`left out: ${absent.at(-1)}`)
      await running.get(entrant)?.stop()
      running.delete(entrant)
    }
  }

  try {
    for (const contender of contenders) {
      const entrant = { ...contender, samples: {} }
      await attempt(entrant, async () => {
        const server = await startServer(await contender.command(), { env: contender.env, pinned })
        running.set(entrant, server)
        await check(server, entrant)
        if (settings.check) progress(`${entrant.name} answers correctly`)
        else for (let left = contender.warmUps ?? 1; left > 0; left--) await warm?.(server, entrant)
      })
    }
    for (let round = 0; round < (settings.check ? 0 : settings.rounds); round++) {
      const order = round % 2 ? [...running].reverse() : [...running]
      for (const [entrant, server] of order) {
        await attempt(entrant, async () => {
          const figures = Object.entries(await sample(server, entrant))
          for (const [name, value] of figures) entrant.samples[name] = [...(entrant.samples[name] ?? []), value]
          const shown = figures.slice(0, 2).map(([name, value]) => `${name} ${Number(value.toPrecision(3))}`)
          progress(`round ${round + 1} of ${settings.rounds}, ${entrant.name}: ${shown.join(', ')}`)
        })
      }
    }
    return { measured: settings.check ? [] : [...running.keys()], absent }
  } finally {
    await Promise.all([...running.values()].map((server) => server.stop()))
  }
}

module.exports = { inTurns, progress }

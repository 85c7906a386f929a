'use strict'
// Seeded scripts of client and handler actions, played on node:http and on the engine. After each step,
// both must have shown the same events and sent the same replies. SCRIPTS=5000 plays more of them.

const assert = require('node:assert/strict')
const nodeHttp = require('node:http')
const { test } = require('node:test')
const { setImmediate: nextRound } = require('node:timers/promises')
const { isDeepStrictEqual } = require('node:util')
const engineHttp = require('unode-rs/http')
const { sleep } = require('../support/client')
const { makeScript, startScript } = require('../support/http-scripts')

const SCRIPTS = Number(process.env.SCRIPTS ?? 150)
const PATIENCE = 20_000

/** Node's server and its client share this thread, so they are done once some rounds have brought nothing. */
async function whenQuiet({ seen }) {
  let last = seen()
  for (let quiet = 0; quiet < 8; quiet++) {
    await (quiet === 4 ? sleep(1) : nextRound())
    const now = seen()
    if (!isDeepStrictEqual(now, last)) [last, quiet] = [now, 0]
  }
  return last
}

async function compare(seed) {
  const script = makeScript(seed)
  const [theirs, ours] = await Promise.all([nodeHttp, engineHttp].map((http) => startScript(http, script)))
  try {
    for (const [at, step] of script.steps.entries()) {
      theirs.play(step)
      ours.play(step)
      const expected = await whenQuiet(theirs)
      const deadline = Date.now() + PATIENCE
      while (!isDeepStrictEqual(ours.seen(), expected) && Date.now() < deadline) await sleep(2)
      const played = { seed, onArrival: script.onArrival, steps: script.steps.slice(0, at + 1) }
      assert.deepEqual({ played, ...ours.seen() }, { played, ...theirs.seen() })
    }
  } finally {
    theirs.stop()
    ours.stop()
  }
}

test(`${SCRIPTS} random scripts go as on node:http`, async () => {
  for (let seed = 1; seed <= SCRIPTS; seed++) await compare(seed)
})

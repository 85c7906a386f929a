'use strict'
// Runs tests with the choice of each loop's leader overridden. To run any others so, preload this
// file with LEADER set to a policy: `LEADER=random NODE_OPTIONS='-r …/leader.js' npm test -- --prebuilt`.

const assert = require('node:assert/strict')
const { setLeaderPolicy } = require('../../lib/native')

const SEED = 20_117
/** A reason to skip a test in which JavaScript leads, or false. */
const neverLeads = process.platform !== 'linux' && 'JavaScript leads a loop only on Linux'

if (process.env.LEADER) setLeaderPolicy(process.env.LEADER, SEED)

/** Defines the contract of every entry under `policy`, which must give turns to exactly `leaders`. */
function contractUnder(policy, leaders) {
  const { test } = require('node:test')
  const { serveApp } = require('./app')
  const { until } = require('./client')
  setLeaderPolicy(policy, SEED)

  test(`with the policy ${policy}, requests are led by ${leaders.join(' and ')}`, { skip: neverLeads }, async (t) => {
    const { app, ask } = await serveApp(t, (app) => app.get('/', () => 'ok'))
    // Every loop begins on its I/O thread.
    await until(async () => (await ask('GET /')) && app.stats().turns[leaders[0]] > 0)
    const before = app.stats().turns
    for (let count = 0; count < 50; count++) await ask('GET /')
    const led = Object.entries(app.stats().turns).filter(([leader, turns]) => turns > before[leader])
    assert.deepEqual(Object.keys(Object.fromEntries(led)), leaders)
  })
  for (const entry of ['app', 'fetch', 'http', 'express']) require('./contract').contract(entry)
}

module.exports = { contractUnder, neverLeads, SEED }

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { isHit, serveCached } = require('../support/cache')
const { scrape } = require('../support/monitor')
const { serveProgram } = require('../support/program')

test('/metrics has the counts of stats(), and only with the option', async (t) => {
  // First, since the servers of a process share their monitor.
  const plain = await serveCached(t, undefined, { monitor: { port: 0 }, cache: false })
  assert.doesNotMatch((await scrape(plain.app.monitorAddress().port)).text, /unode_cache/)

  const names = ['hits_total', 'misses_total', 'entries', 'size_bytes'].map((name) => `unode_cache_${name}`)
  const { app, get } = await serveCached(t, undefined, { monitor: { port: 0 } })
  for (const path of ['/a', '/a', '/a', '/a', '/b']) await get(path)
  app.purge({ path: '/b' })
  const { sum } = await scrape(app.monitorAddress().port)
  assert.deepEqual(
    names.map((name) => sum(name)),
    [3, 2, 1, app.stats().cache.size],
  )
})

test('UNODE_OPTIONS=--cache gives a cache to a program that knows only node:http', async (t) => {
  const args = ['-r', require.resolve('unode-rs/register'), require.resolve('./programs/unchanged')]
  const { ask } = await serveProgram(t, args, { env: { UNODE_OPTIONS: '--cache' } })
  assert.deepEqual([isHit(await ask('GET /')), isHit(await ask('GET /'))], [false, true])
})

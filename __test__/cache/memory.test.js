'use strict'

const assert = require('node:assert/strict')
const http = require('node:http')
const { test } = require('node:test')
const { SHARED, isHit, serveCached } = require('../support/cache')
const { prose } = require('../support/files')
const { seeded } = require('../support/random')

const maxSize = 200_000

async function serve(t, reply, options) {
  const served = await serveCached(t, reply, options)
  const agent = new http.Agent({ keepAlive: true })
  t.after(() => agent.destroy())
  return { ...served, get: (path, headers) => served.ask(`GET ${path}`, { headers, agent }) }
}

test('any mix of keys, variants, tags and codings stays within maxSize, and leaves nothing behind', async (t) => {
  const { below, pick } = seeded(7)
  const reply = () => ({
    headers: { ...SHARED, vary: pick(['x-a', 'x-a, x-b', 'x-b', '']), 'cache-tag': `all, t${below(9)}, t${below(9)}` },
    body: prose(pick([0, 10, 3000, 40_000, 190_000])),
  })
  const { app, get } = await serve(t, reply, { cache: { maxSize }, compression: true })
  let largest = 0
  for (let step = 0; step < 300; step++) {
    const headers = { 'x-a': 'a'.repeat(pick([1, 2, 5000])), 'x-b': below(50), 'accept-encoding': pick(['gzip', 'x']) }
    await get(`/${below(5)}?${'q'.repeat(pick([0, 1, 4000]))}`, headers)
    if (below(30) === 0) app.purge(pick([{ tag: `t${below(9)}` }, { path: `/${below(5)}` }]))
    largest = Math.max(largest, app.stats().cache.size)
  }
  assert.ok(largest <= maxSize && largest > 0.8 * maxSize, `${largest}`)
  app.purge({ tag: 'all' })
  assert.equal(app.stats().cache.entries, 0)
  for (let path = 0; path < 5; path++) app.purge({ path: `/${path}` })
  assert.equal(app.stats().cache.size, 0)
})

test('one-off URLs and variants do not push out the popular ones, whichever came first', async (t) => {
  const reply = () => ({ headers: { ...SHARED, vary: 'x-user' }, body: prose(4000) })
  const { get } = await serve(t, reply, { cache: { maxSize } })
  const popular = Array.from({ length: 10 }, (_, index) => `/popular/${index}`)
  let count = 0
  const flood = async () => {
    for (let step = 0; step < 100; step++) await Promise.all([get(`/${count++}`), get(popular[0], { 'x-user': count })])
  }
  await flood()
  for (const path of popular) for (let round = 0; round < 3; round++) await get(path)
  await flood()
  for (const path of popular) assert.ok(isHit(await get(path)), path)
})

test('a body past maxEntrySize is sent whole and not stored', async (t) => {
  async function* pieces(size) {
    yield* ['x'.repeat(size - 1), 'x']
  }
  const reply = ({ path, query }) => ({ body: path === '/whole' ? 'x'.repeat(query) : pieces(Number(query)) })
  const { get } = await serve(t, reply, { cache: { maxEntrySize: 1000 } })
  for (const path of ['/whole', '/streamed']) {
    for (const size of [1000, 1001]) {
      const [first, second] = [await get(`${path}?${size}`), await get(`${path}?${size}`)]
      assert.deepEqual([first.text.length, second.text.length, isHit(second)], [size, size, size === 1000])
    }
  }
})

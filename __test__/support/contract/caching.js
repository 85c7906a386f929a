'use strict'
// The contract's behaviours for the reply cache.

const assert = require('node:assert/strict')
const { SHARED, isHit, stale } = require('../cache')
const { gate, sleep, until } = require('../client')

/** Serves `reply(run)`, and gives the requests that reached it as `runs`. */
async function cached(serve, reply, engine) {
  const runs = []
  const stage = await serve((request) => reply(runs.push(request), request), { cache: true, ...engine })
  return { ...stage, runs }
}

module.exports = {
  async 'a shared reply is served again without its handler, until it is purged or changed'(serve) {
    const headers = { ...SHARED, etag: '"a"', 'cache-tag': 'pages' }
    const { ask, runs, server } = await cached(serve, (run) => ({ headers, body: `reply ${run}` }))
    assert.equal((await ask('GET /')).headers['cache-status'], 'unode-rs; fwd=miss; stored')
    const hit = await ask('GET /')
    assert.deepEqual([hit.text, isHit(hit), hit.headers.etag], ['reply 1', true, '"a"'])
    const head = await ask('HEAD /')
    assert.deepEqual([head.text, head.headers['content-length']], ['', '7'])
    assert.equal((await ask('GET /', { headers: { 'if-none-match': '"a"' } })).status, 304)
    assert.equal((await ask('GET /', { headers: { range: 'bytes=-1' } })).text, '1')
    assert.deepEqual([runs.length, server.stats().cache.hits], [1, 4])
    server.purge({ tag: 'pages' })
    assert.equal((await ask('GET /')).text, 'reply 2')
    await ask('POST /', { body: 'change' })
    assert.equal((await ask('GET /')).text, 'reply 4')
  },

  async 'a streamed reply is stored only if it ends well'(serve) {
    async function* pieces(run) {
      yield 'reply '
      await sleep(10)
      if (run === 1) throw new Error('the source failed')
      yield String(run)
    }
    const { ask } = await cached(serve, (run) => ({ headers: SHARED, body: pieces(run) }))
    await assert.rejects(ask('GET /'))
    assert.deepEqual([(await ask('GET /')).text, (await ask('GET /')).text], ['reply 2', 'reply 2'])
  },

  async 'a stale reply is served at once, and renewed by one request like its own'(serve) {
    const renewal = gate()
    const { ask, runs, server } = await cached(serve, (run) =>
      run === 1
        ? { headers: { ...stale('stale-while-revalidate=600'), etag: '"a"' }, body: 'old' }
        : renewal.then(() => ({ headers: SHARED, body: 'new' })),
    )
    await ask('GET /a?b')
    assert.equal((await ask('HEAD /a?b', { headers: { 'if-none-match': '"a"', 'x-note': 'c' } })).status, 304)
    await until(() => runs.length === 2)
    assert.equal((await ask('GET /a?b')).text, 'old')
    renewal.open()
    await until(async () => (await ask('GET /a?b')).text === 'new')
    const { method, url, headers } = runs[1]
    assert.deepEqual([method, url, headers['x-note'], headers['if-none-match']], ['GET', runs[0].url, 'c', undefined])
    await until(() => server.stats().handles === 0)
    assert.deepEqual([runs.length, server.stats().aborted], [2, 0])
  },

  async 'a stale reply stands in for a failure, and for a handler that is too late'(serve) {
    const end = gate()
    const replies = [{ headers: stale('stale-if-error=600'), body: 'old' }, { status: 502, body: 'down' }, end]
    const { ask, runs } = await cached(serve, (run) => replies[run - 1], { handlerTimeout: 1000 })
    await ask('GET /')
    for (const failure of [502, 503]) {
      const { status, text, headers } = await ask('GET /')
      assert.deepEqual([status, text], [200, 'old'])
      assert.match(headers['cache-status'], new RegExp(`fwd=stale; fwd-status=${failure}; ttl=-\\d`))
    }
    end.open({})
    assert.equal(runs.length, 3)
  },
}

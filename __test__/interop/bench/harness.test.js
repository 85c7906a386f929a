'use strict'

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const path = require('node:path')
const { test } = require('node:test')
const { compare, compareAtRate } = require('../../../bench/harness/compare')
const { atFixedRate } = require('../../../bench/harness/fixed-rate')
const { startServer } = require('../../../bench/harness/server')
const { settings } = require('../../../bench/harness/settings')

settings.rounds = 1

/** A node:http server whose handler is `body`, with `count` as the number of the request. */
function server(name, body, rest) {
  const handler = `(req, res) => { count++; ${body} }`
  const script = `let count = 0; http.createServer(${handler}).listen(process.env.PORT, '127.0.0.1')`
  return { name, command: () => [process.execPath, '-e', script], ...rest }
}

const busy = (milliseconds) => `for (const end = performance.now() + ${milliseconds}; performance.now() < end; );`
const plan = { title: 'Trial', request: { path: '/' }, answer: { body: 'right' }, load: { connections: 4 } }

test('a peer that is wrong, fails under load or is missing is left out by name, and a loss is reported', async () => {
  const { rows, absent, losses } = await compare({
    ...plan,
    servers: [
      server('slow', `${busy(20)} res.end('right')`, { ours: true }),
      server('quick', "res.end('right')"),
      server('wrong', "res.end('other')"),
      server('failing', "res.writeHead(count > 5 ? 500 : 200).end('right')"),
      { name: 'missing', command: () => ['no-such-program'] },
    ],
  })
  assert.deepEqual(
    rows.map(([name]) => name),
    ['slow', 'quick'],
  )
  assert.match(absent.join('\n'), /^wrong \(answered \/ with "other"\)\nfailing \(\d+ requests failed\)\nmissing \(/)
  assert.match(losses[0], /^CPU per request is [\d.]+ times that of quick$/)
})

test('at a fixed rate, a server that works longer on a POST is charged more CPU', async () => {
  const handler = (work) => `if (req.method !== 'POST') res.statusCode = 405; ${work} req.resume(); res.end('right')`
  const { rows } = await compareAtRate({
    ...plan,
    request: { path: '/', method: 'POST', body: 'words' },
    rate: 100,
    servers: [server('slow', handler(busy(4)), { ours: true }), server('quick', handler(''))],
  })
  assert.ok(rows[0][2] < 0.8, `the ratio was ${rows[0][2]}`)
})

test('a wrong answer of our own fails the suite', async () => {
  const servers = [server('ours', "res.end('other')", { ours: true })]
  await assert.rejects(compare({ ...plan, servers }), /ours: answered/)
})

test('one stall is charged to every request that was due during it', async (t) => {
  const { origin, stop } = await startServer(server('', `if (count === 400) ${busy(400)} res.end('right')`).command())
  t.after(stop)
  // Half of 1% of the requests are in flight when it begins. Only by counting the rest does it reach p99.
  const { p99Us } = await atFixedRate({ origin, path: '/', rate: 1000, seconds: 10 })
  assert.ok(p99Us > 250_000, `p99 was ${p99Us} µs`)
})

test('the servers of the comparisons start and answer correctly', () => {
  const suites = ['hello', 'json', 'validation', 'new-connections', 'fetch', 'express', 'extremes', 'growth']
  const runner = path.join(__dirname, '../../../bench/run.js')
  const { status, stderr } = spawnSync(process.execPath, [runner, '--check', ...suites], { encoding: 'utf8' })
  assert.equal(status, 0, stderr)
  for (const name of ['Bun', 'Fastify', 'Koa', 'Express', 'srvx'])
    assert.ok(stderr.includes(`${name} answers correctly`), name)
})

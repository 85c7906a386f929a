'use strict'

const path = require('node:path')
const { checkAnswer } = require('../harness/answer')
const { compare, compareAtRate } = require('../harness/compare')
const { SERVERS, ours } = require('../harness/contenders')
const { inTemporaryFolder } = require('../harness/folder')
const { startServer } = require('../harness/server')

const RATE = 5000
const request = { path: '/invoice', headers: { 'X-Customer': 'c-1042' } }
const answer = { body: /c-1042/ }

/** @param {string} FOLDER for nginx */
async function compareCaches(FOLDER) {
  const uncached = ours('unode-rs without its cache', 'cached.js')
  const upstream = await startServer(await uncached.command())
  /** @type {import('../harness/contenders').Contender} */
  const nginx = {
    name: 'nginx',
    env: { FOLDER, UPSTREAM: String(upstream.port) },
    command: () => ['sh', path.join(SERVERS, 'nginx-cache.sh')],
  }
  const plan = { servers: [ours('unode-rs', 'cached.js', { CACHE: '1' }), nginx, uncached], request, answer }
  try {
    await checkAnswer(upstream.origin, request, { ...answer, headers: { 'cache-control': 's-maxage=600' } })
    return [
      await compareAtRate({
        title: `A hit, at ${RATE.toLocaleString('en-US')} requests a second`,
        rate: RATE,
        ...plan,
      }),
      await compare({ title: 'A hit, saturated', ...plan }),
    ]
  } finally {
    await upstream.stop()
  }
}

module.exports = {
  title: 'The reply cache',
  about:
    'A JSON reply with `s-maxage` and a `Vary`, for which a handler runs once. nginx has `proxy_cache` and `open_file_cache`, one process and no access log. Only its own CPU is counted, not that of the server behind it.',
  position: 8.1,
  run: () => inTemporaryFolder(compareCaches),
}

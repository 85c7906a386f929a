'use strict'

const path = require('node:path')
const { install } = require('../../scripts/run')
const { compare } = require('../harness/compare')
const { SERVERS, preloaded } = require('../harness/contenders')
const { outputOf } = require('../harness/programs')
const { settings } = require('../harness/settings')

const APP = path.join(SERVERS, 'next')
const { next: version } = require(path.join(APP, 'package.json')).dependencies
const env = { NEXT_TELEMETRY_DISABLED: '1' }

/** @param {...string} args */
const next = (...args) => [settings.node, path.join(APP, 'node_modules/next/dist/bin/next'), ...args, APP]

async function run() {
  install(APP)
  await outputOf(next('build'), { env, timeout: 600_000 })
  const plain = { name: 'Node', env, warmUps: 3, command: () => next('start', '--hostname', '127.0.0.1') }
  const cached = preloaded({ ...plain, warmUps: 1, env: { ...env, UNODE_OPTIONS: '--cache' } })
  return [
    await compare({
      title: 'A prerendered page of Next.js',
      servers: [{ ...preloaded(plain), name: 'unode-rs' }, { ...cached, name: 'unode-rs with --cache' }, plain],
      request: { path: '/' },
      answer: { body: /<li>Article 20: 59 euros<\/li>/ },
    }),
  ]
}

module.exports = {
  title: 'Next.js',
  about: `An unchanged app of Next.js ${version} under \`next start\`: on Node alone, under \`unode-rs/register\`, and under that with \`UNODE_OPTIONS=--cache\`, where no JavaScript runs for a hit.`,
  position: 8.2,
  run,
}

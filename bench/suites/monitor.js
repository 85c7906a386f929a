'use strict'

const { compare, compareAtRate } = require('../harness/compare')
const { preloaded } = require('../harness/contenders')
const { app, hello } = require('../servers')

const RATE = 5000
const baseline = 'without'

/**
 * @param {string} name
 * @param {string} UNODE_OPTIONS
 */
const withFlags = (name, UNODE_OPTIONS) => ({ ...preloaded({ ...app, env: { UNODE_OPTIONS } }), name })
const plan = { servers: [withFlags('with the monitor', '--monitor=0'), withFlags(baseline, '')], baseline, ...hello }

module.exports = {
  title: 'The cost of the monitor',
  about: 'Hello world on an App, which counts every request. Nothing scrapes it meanwhile.',
  position: 21,
  run: async () => [
    await compare({ title: 'Hello world with the monitor, saturated', ...plan }),
    await compareAtRate({
      title: `Hello world with the monitor, at ${RATE.toLocaleString('en-US')} requests a second`,
      rate: RATE,
      ...plan,
    }),
  ],
}

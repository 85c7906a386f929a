'use strict'

const { compareEach } = require('../harness/compare')
const { onNode, ours } = require('../harness/contenders')
const { express } = require('../servers')

const FRAMEWORKS = [
  { title: 'Hono', adapter: '@hono/node-server', reported: 7.6 },
  { title: 'H3', adapter: 'srvx', reported: 5.7 },
  { title: 'Elysia', adapter: 'srvx', reported: 3.1 },
]

/** @param {(typeof FRAMEWORKS)[number]} framework */
function scenario({ title, adapter, reported }) {
  const FRAMEWORK = title.toLowerCase()
  /** @param {string} PEER */
  const behind = (PEER) => onNode(PEER, 'fetch.js', { FRAMEWORK, PEER })
  return {
    title,
    note: `uws-server reports ${reported} times Express, on its own machine.`,
    servers: [
      ours('unode-rs/fetch', 'fetch.js', { FRAMEWORK }),
      behind('uws-server'),
      behind(adapter),
      express({ SCENARIO: 'health' }),
    ],
  }
}

module.exports = {
  title: 'Fetch frameworks',
  about:
    "uws-server's runs: an empty reply, over 128 connections. Each framework also runs on an adapter for node:http.",
  position: 5,
  run: () =>
    compareEach(
      { baseline: 'Express', request: { path: '/health' }, answer: { body: '' }, load: { connections: 128 } },
      FRAMEWORKS.map(scenario),
    ),
}

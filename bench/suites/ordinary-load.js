'use strict'

const { compareAtRate } = require('../harness/compare')
const { onNode, ours, preloaded } = require('../harness/contenders')
const { app, bun, express, fastify, hello, nodeHttp, ourExpress, uws } = require('../servers')

const order = {
  request: { path: '/shops/north/orders/731?view=short' },
  answer: { body: { shop: 'north', order: '731', view: 'short' } },
}
const hono = { FRAMEWORK: 'hono' }

const PLANS = [
  {
    title: 'Hello world',
    rate: 5000,
    servers: [app, preloaded(nodeHttp), nodeHttp, uws, bun, fastify, express()],
    ...hello,
  },
  { title: 'A Fastify app', rate: 2000, servers: [preloaded(fastify), fastify], ...order },
  {
    title: 'An Express app',
    rate: 2000,
    servers: [ourExpress(), express(), onNode('ultimate-express', 'express.js', { PEER: 'ultimate-express' })],
    ...hello,
  },
  {
    title: 'A Hono app',
    rate: 2000,
    servers: [
      ours('unode-rs/fetch', 'fetch.js', hono),
      onNode('@hono/node-server', 'fetch.js', { ...hono, PEER: '@hono/node-server' }),
    ],
    ...order,
  },
]

async function run() {
  const tables = []
  for (const { title, ...plan } of PLANS) {
    tables.push(
      await compareAtRate({ title: `${title} at ${plan.rate.toLocaleString('en-US')} requests a second`, ...plan }),
    )
  }
  return tables
}

module.exports = {
  title: 'Ordinary load',
  about:
    'Requests on a fixed schedule over 50 connections, far below saturation. Latency counts from when a request was due, and includes the time of the client, a Node script.',
  position: 0,
  run,
}

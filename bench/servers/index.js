'use strict'
// The servers that several suites share, and the workloads.

const { aspNet, go } = require('../harness/compiled')
const { onBun, onNode, ours } = require('../harness/contenders')

const app = ours('unode-rs', 'app.js')
const uws = onNode('uWebSockets.js', 'uws.js')
const unode = onNode('uNode', 'app.js', { PEER: '@oki.gg/unode' })
const bun = onBun('Bun', 'bun.js')
const nodeHttp = onNode('node:http', 'node-http.js')
const fastify = onNode('Fastify', 'fastify.js')
/** @param {NodeJS.ProcessEnv} [env] */
const express = (env) => onNode('Express', 'express.js', { PEER: 'express', ...env })
/** @param {NodeJS.ProcessEnv} [env] */
const ourExpress = (env) => ours('unode-rs/express', 'express.js', env)

const everyone = [
  app,
  uws,
  unode,
  onNode('hyper-express', 'hyper-express.js'),
  bun,
  onBun('Elysia on Bun', 'elysia.js'),
  nodeHttp,
  fastify,
  onNode('Koa', 'koa.js'),
  express(),
  go,
  aspNet,
]

const hello = { request: { path: '/' }, answer: { body: /^Hello, World[.!]$/ } }

/** @param {number} bytes */
const download = (bytes) => ({
  request: { path: '/download' },
  answer: { body: 'x'.repeat(bytes) },
  load: { connections: 16 },
})

/** @param {number} bytes */
const upload = (bytes) => ({
  request: { path: '/upload', method: 'POST', body: 'x'.repeat(bytes) },
  answer: { body: String(bytes) },
  load: { connections: 16 },
})

module.exports = { app, uws, unode, bun, nodeHttp, fastify, express, ourExpress, everyone, hello, download, upload }

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const express = require('unode-rs/express')
const { createServer } = require('unode-rs/http')
const { ask } = require('../support/client')
const { serveFetch } = require('../support/fetch')
const { decoded, prose } = require('../support/files')
const { temporaryFolder } = require('../support/folder')
const { portOf } = require('../support/node-http')

const PAGE = prose(50_000)
const engine = { compression: true }

async function assertCompressed(port, paths) {
  for (const path of paths) {
    const reply = await ask(port, `GET ${path}`, { headers: { 'Accept-Encoding': 'br' } })
    assert.deepEqual([reply.headers['content-encoding'], decoded(reply) === PAGE], ['br', true], path)
  }
}

test('the fetch entry compresses whole bodies and streams', async (t) => {
  const headers = { 'content-type': 'text/plain' }
  const fetch = ({ url }) => new Response(url.endsWith('stream') ? new Blob([PAGE]).stream() : PAGE, { headers })
  await assertCompressed((await serveFetch(t, fetch, engine)).port, ['/', '/stream'])
})

test('the http entry compresses whole bodies and streams', async (t) => {
  const server = createServer({ engine }, (req, res) => {
    res.setHeader('Content-Type', 'text/plain')
    if (req.url === '/stream') res.flushHeaders()
    res.end(PAGE)
  })
  await assertCompressed(await portOf(t, server.listen(0, '127.0.0.1')), ['/', '/stream'])
})

test('the Express entry compresses what it sends and its files', async (t) => {
  const app = express({ engine }).use(express.static(temporaryFolder(t, { 'a.txt': PAGE })))
  app.get('/', (_req, res) => res.send(PAGE))
  await assertCompressed(await portOf(t, app.listen(0, '127.0.0.1')), ['/', '/a.txt'])
})

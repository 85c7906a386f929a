'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const { test } = require('node:test')
const { sleep } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { serveProgram } = require('../support/program')

const launcher = ['sh', '-c', 'ulimit -n 128 && exec "$@"', 'sh', process.execPath]

for (const entry of ['app', 'fetch', 'express']) {
  test(`${entry}: out of descriptors, a cached file is served and any other gets 503`, {
    skip: process.platform === 'win32',
  }, async (t) => {
    const folder = temporaryFolder(t, { kept: 'kept', changed: 'old', unknown: '', large: Buffer.alloc(3 << 20) })
    const { port } = await serveProgram(t, `${__dirname}/programs/starved.js`, { launcher, given: { entry, folder } })
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
    t.after(() => agent.destroy())
    const get = async (path) => {
      const [reply] = await once(http.get({ host: '127.0.0.1', port, path, agent }), 'response')
      const body = Buffer.concat(await reply.toArray())
      return reply.statusCode === 200 ? String(body) : reply.statusCode
    }
    // A file that has only just been written is not kept.
    await sleep(150)
    for (const path of ['/kept', '/changed', '/large']) await get(path)
    fs.writeFileSync(`${folder}/changed`, 'newer')
    assert.equal(await get('/starve'), 'EMFILE')
    await sleep(150)
    for (const start of ['', '/sent']) {
      const replies = await Promise.all(['kept', 'changed', 'unknown', 'large'].map((name) => get(`${start}/${name}`)))
      assert.deepEqual(replies, ['kept', 503, 503, 503], start)
    }
  })
}

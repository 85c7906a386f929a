'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const { test } = require('node:test')
const { until } = require('../support/client')
const { serveProgram } = require('../support/program')

const SERVER = `
  const { tell } = require('../support/program')
  const text = require('node:crypto').randomBytes(10_000).toString('hex')
  new (require('unode-rs').App)({ compression: true })
    .get('/', (_req, res) => void res.sse().send(text))
    .listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port }))`

test('a server that has gone quiet returns the memory of its compressors, and keeps no thread for that', {
  skip: process.platform !== 'linux' && 'it reads /proc',
}, async (t) => {
  const { port, child } = await serveProgram(t, ['-e', SERVER], { cwd: __dirname })
  const read = (name) => fs.readFileSync(`/proc/${child.pid}/${name}`, 'utf8')
  const resident = () => Number(/RssAnon:\s+(\d+)/.exec(read('status'))[1])
  const threads = () => fs.readdirSync(`/proc/${child.pid}/task`).length
  const open = async (coding) => {
    const request = http.get({ host: '127.0.0.1', port, agent: false, headers: { 'accept-encoding': coding } })
    const [reply] = await once(request, 'response')
    assert.equal(reply.headers['content-encoding'], coding)
    await once(
      reply.on('error', () => {}),
      'data',
    )
    return reply
  }
  const before = resident()
  const replies = await Promise.all(Array.from({ length: 210 }, (_, index) => open(index % 2 ? 'br' : 'gzip')))
  const [grown, threadsAtWork] = [resident() - before, threads()]
  for (const reply of replies) reply.destroy()
  await until(() => resident() - before < grown / 3 && threads() <= threadsAtWork, 'the memory to be returned')
})

'use strict'
// Past 512 connections, an idle one gives up its buffers. No client may notice.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { connect, head, sleep, until } = require('../support/client')
const { serveProgram } = require('../support/program')
const { seeded } = require('../support/random')
const { SERVICE } = require('../support/threads')

async function crowd(t, port) {
  for (let group = 0; group < 13; group++) await Promise.all(Array.from({ length: 40 }, () => connect(t, port)))
}

test('on a crowded server, pipelined requests that are cut anywhere are all answered in order', async (t) => {
  const service = await serveProgram(t, SERVICE)
  await crowd(t, service.port)
  const random = seeded(3)
  async function converse() {
    const words = Array.from({ length: 40 }, () => `(${random.text('abc', random.pick([3, 3, 200, 12_000]))})`)
    const asPost = (word) => head('POST /echo', { 'Content-Length': word.length }) + word
    let rest = words.map((word) => (random.below(3) ? head(`GET /say/${word}`) : asPost(word))).join('')
    const wire = await service.connect()
    while (rest !== '') {
      const size = 1 + random.below(random.pick([100, 20_000]))
      wire.send(rest.slice(0, size))
      rest = await sleep(random.below(8), rest.slice(size))
    }
    await until(() => wire.text.split(')').length > words.length)
    assert.deepEqual(wire.text.match(/\(.*?\)/g), words)
  }
  await Promise.all(Array.from({ length: 8 }, converse))
})

test('on a crowded server, a large reply, a half-close and the idle timeout work as ever', async (t) => {
  const large = 'x'.repeat(8e6)
  const site = (app) => app.get('/large', () => large).get('/', () => 'hello')
  const { port } = await serveApp(t, site, { headersTimeout: 0, keepAliveTimeout: 1000 })
  const [reader, halfCloser, idler] = [await connect(t, port), await connect(t, port), await connect(t, port)]
  await crowd(t, port)
  reader.send(head('GET /large', { Connection: 'close' })).socket.pause()
  halfCloser.send(head('GET /')).socket.end()
  idler.send(head('GET /'))
  for (const wire of [halfCloser, idler]) assert.match(await wire.ended(), /hello$/)
  reader.socket.resume()
  assert.ok((await reader.ended()).endsWith(`\r\n\r\n${large}`))
})

'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const { describe, test } = require('node:test')
const { fileBody, readFileBody, statFile } = require('../../lib/core/content/files')
const { kContext } = require('../../lib/app/symbols')
const { serveApp } = require('../support/app')
const { head, sleep, until } = require('../support/client')
const { MiB, WAYS, noise, serveFolder } = require('../support/files')
const { temporaryFolder } = require('../support/folder')

const HUGE = 64 * MiB
const onLinux = { skip: process.platform !== 'linux' }

/** Starts a download that is too large for any buffer, and leaves it unread. */
async function stalledDownload(t, way) {
  const server = await serveFolder(t, way, { 'public/huge': '' })
  const path = `${server.folder}/public/huge`
  fs.truncateSync(path, HUGE)
  const [response] = await once(http.get(`${server.url}/huge`, { agent: false }), 'response')
  const finish = () => response.reduce((size, piece) => size + piece.length, 0)
  return { ...server, path, response, finish }
}

const countDescriptors = (path) =>
  fs
    .readdirSync('/proc/self/fd')
    .filter((fd) => fs.statSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false })?.ino === fs.statSync(path).ino).length

for (const [name, way] of Object.entries(WAYS)) {
  describe(`a file ${name}`, () => {
    test('is seen to appear, change and go by the very next request', onLinux, async (t) => {
      const { ask, folder } = await serveFolder(t, way, { 'public/other': '' })
      const path = `${folder}/public/a.txt`
      assert.equal((await ask('GET /a.txt')).status, 404)
      for (let round = 0; round < 10; round++) {
        // Neither the size nor the date gives the change away.
        fs.writeFileSync(path, `version ${round}`)
        fs.utimesSync(path, 1e9, 1e9)
        if (round % 2) await sleep(30)
        assert.equal((await ask('GET /a.txt')).text, `version ${round}`)
      }
      fs.rmSync(path)
      assert.equal((await ask('GET /a.txt')).status, 404)
    })

    test('gets a new tag when it is replaced', async (t) => {
      const { ask, folder } = await serveFolder(t, way, { 'public/a': 'old', next: 'newer' })
      const headers = { 'If-None-Match': (await ask('GET /a')).headers.etag }
      fs.renameSync(`${folder}/next`, `${folder}/public/a`)
      await until(async () => (await ask('GET /a', { headers })).text === 'newer')
    })

    test('aborts its download if it shrinks', async (t) => {
      const { path, finish, app } = await stalledDownload(t, way)
      fs.truncateSync(path, HUGE / 2)
      await assert.rejects(finish(), { code: 'ECONNRESET' })
      await until(() => app.stats().aborted === 1 && app.stats().handles === 0)
    })
  })
}

const direct = WAYS['in the engine']

test('a download is aborted if its file is rewritten to the same size', async (t) => {
  const { path, finish } = await stalledDownload(t, direct)
  await sleep(30)
  fs.writeFileSync(path, 'other')
  fs.truncateSync(path, HUGE)
  await assert.rejects(finish(), { code: 'ECONNRESET' })
})

test('a download keeps its length if its file grows, and its bytes if it is removed', onLinux, async (t) => {
  const { path, finish } = await stalledDownload(t, direct)
  fs.appendFileSync(path, 'more')
  fs.rmSync(path)
  assert.equal(await finish(), HUGE)
})

test('a client that leaves lets go of the file', onLinux, async (t) => {
  const { path, response } = await stalledDownload(t, direct)
  assert.equal(countDescriptors(path), 1)
  response.destroy()
  await until(() => countDescriptors(path) === 0)
})

test('downloads of one version share a descriptor, and those of the next do not', onLinux, async (t) => {
  const { path, url, ask, finish } = await stalledDownload(t, direct)
  const stall = async () => (await once(http.get(`${url}/huge`, { agent: false }), 'response'))[0]
  // A file that has only just been written is looked up anew each time.
  await sleep(50)
  const others = [await stall()]
  const before = countDescriptors(path)
  others.push(await stall(), await stall())
  assert.equal(countDescriptors(path), before)

  const next = noise(3 * MiB)
  fs.writeFileSync(`${path}.next`, next)
  fs.renameSync(`${path}.next`, path)
  assert.ok((await ask('GET /huge')).bytes.equals(next))
  for (const other of others) other.destroy()
  assert.equal(await finish(), HUGE)
})

test('pipelined requests for files get their replies in order, also after the client has finished sending', async (t) => {
  const { connect } = await serveFolder(t, direct, { 'public/a': '<a>', 'public/b': `${'-'.repeat(3 * MiB)}<b>` })
  const wire = await connect()
  wire.socket.end(['a', 'b', 'a', 'a', 'b'].map((name) => head(`GET /${name}`)).join(''))
  assert.equal((await wire.ended()).match(/<.>/g).join(''), '<a><b><a><a><b>')
})

test('a head that was made for one version never gets the bytes of another', async (t) => {
  const folder = temporaryFolder(t, { small: 'first', large: noise(3 * MiB) })
  const bodies = {}
  for (const name of ['small', 'large']) {
    const path = `${folder}/${name}`
    const info = await statFile(path)
    bodies[name] = fileBody(info)
    fs.writeFileSync(path, 'second')
    await until(async () => (await statFile(path)).version !== info.version)
  }
  const { ask } = await serveApp(t, (app) =>
    app.get('/:name', (req, res) => res[kContext].exchange.replyWithFile(200, '', bodies[req.params.name])),
  )
  assert.equal((await ask('GET /small')).text, 'first')
  assert.equal((await ask('GET /large')).status, 503)
  await assert.rejects(readFileBody(bodies.large).next(), /changed/)
})

test('a file that has not changed is soon known without waiting, and can be read in parts', async (t) => {
  const content = noise(3 * MiB)
  const folder = temporaryFolder(t, { small: 'abc', large: content })
  const known = async (path) => {
    await statFile(path)
    const info = statFile(path)
    return !(info instanceof Promise) && info
  }
  const { size, mtimeMs, isDirectory } = await until(() => known(`${folder}/small`))
  assert.deepEqual([size, mtimeMs, isDirectory], [3, fs.statSync(`${folder}/small`).mtimeMs, false])
  assert.equal((await statFile(folder)).isDirectory, true)
  assert.equal(await statFile(`${folder}/small`, `${folder}/large`), null)
  const pieces = []
  for await (const piece of readFileBody(fileBody(await statFile(`${folder}/large`), 7, MiB))) pieces.push(piece)
  assert.ok(Buffer.concat(pieces).equals(content.subarray(7, 7 + MiB)))
})

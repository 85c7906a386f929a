'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const { relative } = require('node:path')
const { Readable } = require('node:stream')
const { pipeline } = require('node:stream/promises')
const { test } = require('node:test')
const { pathToFileURL } = require('node:url')
const { getFileStats, sendFile, streamFile, uNodeWritable } = require('unode-rs')
const { statFile } = require('../../lib/core/content/files')
const { serveApp } = require('../support/app')
const { gate, head, sleep, until } = require('../support/client')
const { MiB, noise } = require('../support/files')
const { temporaryFolder } = require('../support/folder')

const FILES = { 'root/a.txt': 'abcdef', 'root/.env': 'secret', 'private.txt': 'secret', '.app/b.txt': 'b' }

/** Serves every request with `handler(res, folder, query, req)`. */
async function serve(t, handler, files = FILES) {
  const folder = temporaryFolder(t, files)
  const setUp = (app) => app.all('/', (req, res) => handler(res, folder, req.getQueryParams(), req))
  return { folder, ...(await serveApp(t, setUp)) }
}

test('a file is named by an absolute path, a relative one or a URL', async (t) => {
  const names = { absolute: (path) => path, relative: (path) => relative('.', path), url: pathToFileURL }
  const { ask } = await serve(t, (res, folder, { form }) => res.sendFile(names[form](`${folder}/.app/b.txt`)))
  for (const form of Object.keys(names)) assert.equal((await ask(`GET /?form=${form}`)).text, 'b', form)
})

test('conditions and ranges hold after an await, and only for GET', async (t) => {
  const { ask } = await serve(t, async (res, folder) => {
    await sleep(1)
    res.sendFile('a.txt', { root: `${folder}/root`, maxAge: 5000 })
  })
  const { text, headers } = await ask('GET /', { headers: { Range: 'bytes=-2' } })
  assert.deepEqual([text, headers['cache-control']], ['ef', 'max-age=5'])
  assert.equal((await ask('GET /', { headers: { 'If-None-Match': headers.etag } })).status, 304)
  assert.equal((await ask('POST /', { headers: { 'If-None-Match': headers.etag, Range: 'bytes=-2' } })).text, 'abcdef')
})

test('under a root, what is outside, hidden, a folder or absent is a 404 that is not logged', async (t) => {
  const { ask, folder, logged } = await serve(t, (res, folder, { name }) => {
    res.header('content-type', 'image/png').sendFile(name, { root: `${folder}/root`, download: true })
  })
  for (const name of ['../private.txt', `${folder}/private.txt`, '.env', '', 'gone', 'a.txt\0', 'a%2etxt']) {
    const { status, json, headers } = await ask(`GET /?name=${encodeURIComponent(name)}`)
    assert.deepEqual([status, json(), headers['content-disposition']], [404, { error: 'Not Found' }, undefined], name)
  }
  assert.equal((await ask('GET /?name=a.txt')).headers['content-type'], 'image/png')
  assert.deepEqual(logged, [])
})

test('a status that was set stays, and turns conditions and ranges off', async (t) => {
  const { ask } = await serve(t, (res, folder) => res.status(404).sendFile(`${folder}/root/a.txt`))
  const { status, text } = await ask('GET /', { headers: { Range: 'bytes=0-0', 'If-None-Match': '*' } })
  assert.deepEqual([status, text], [404, 'abcdef'])
})

test('the name of a download cannot break out of its header', async (t) => {
  const { ask } = await serve(t, (res, folder, { name }) =>
    res.sendFile(`${folder}/root/a.txt`, { download: name ?? true }),
  )
  const disposition = async (query) => (await ask(`GET /?${query}`)).headers['content-disposition']
  assert.equal(await disposition(''), 'attachment; filename="a.txt"')
  assert.equal(
    await disposition(`name=${encodeURIComponent('../東"\r\n\'.txt')}`),
    `attachment; filename="____'.txt"; filename*=UTF-8''%E6%9D%B1%22%0D%0A%27.txt`,
  )
})

test('onFinish hears when a large file has been sent', async (t) => {
  const [content, finished] = [noise(5 * MiB + 3), gate()]
  const { ask } = await serve(t, (res, folder) => res.onFinish(finished.open).sendFile(`${folder}/big`), {
    big: content,
  })
  assert.ok((await ask('GET /')).bytes.equals(content))
  assert.equal(await finished, false)
})

test('a bad path or option is an error', async (t) => {
  const calls = [[5], ['a', { roots: '.' }], ['a', { root: '' }]]
  const { ask, logged } = await serve(t, (res, _folder, { call }) => res.sendFile(...calls[call]))
  for (const call of calls.keys()) assert.equal((await ask(`GET /?call=${call}`)).status, 500)
  const codes = logged.map(({ code }) => code)
  assert.deepEqual(codes, ['UNODE_INVALID_ARGUMENT', 'UNODE_INVALID_OPTION', 'UNODE_INVALID_OPTION'])
})

test("uNode's functions describe and send a file", async (t) => {
  const { ask, folder } = await serve(t, (res, folder, { name, since }) => {
    const path = `${folder}/${name}`
    return since === undefined ? streamFile(res, getFileStats(path)) : sendFile(since, res, path)
  })
  const filePath = `${folder}/root/a.txt`
  const lastModified = fs.statSync(filePath).mtime.toUTCString()
  assert.deepEqual(getFileStats(filePath), { filePath, lastModified, size: 6, contentType: 'text/plain' })
  for (const path of [folder, `${filePath}/b`, 'a\0']) assert.equal(getFileStats(path), undefined)
  assert.equal((await ask('GET /?name=root/a.txt')).text, 'abcdef')
  assert.equal((await ask('GET /?name=gone')).status, 404)
  assert.equal((await ask('GET /?name=root/a.txt&since=')).text, 'abcdef')
  assert.equal((await ask(`GET /?name=root/a.txt&since=${encodeURIComponent(lastModified)}`)).status, 304)
})

test('a uNodeWritable carries every piece', async (t) => {
  const big = noise(2 * MiB)
  const { ask } = await serve(t, (res, folder) => fs.createReadStream(`${folder}/big`).pipe(new uNodeWritable(res)), {
    big,
  })
  assert.ok((await ask('GET /')).bytes.equals(big))
})

test('a uNodeWritable stops its source when the client leaves, and aborts when its source fails', async (t) => {
  const stopped = gate()
  async function* source(fails) {
    do yield Buffer.alloc(65536)
    while (!fails)
    throw new Error('broken source')
  }
  const { ask, connect } = await serve(t, (res, _folder, { fails }) => {
    pipeline(Readable.from(source(fails)), new uNodeWritable(res)).catch(stopped.open)
  })
  const wire = (await connect()).send(head('GET /'))
  await wire.received('200 OK')
  wire.socket.destroy()
  assert.equal((await stopped).code, 'ERR_STREAM_PREMATURE_CLOSE')
  await assert.rejects(ask('GET /?fails=1'), { code: 'ECONNRESET' })
})

test('past 4096 lookups that wait for the disk the answer is 503, until they are done', async (t) => {
  const { ask } = await serve(t, (res, folder, { crowd = 0 }) => {
    for (let count = 0; count < crowd; count++) statFile(`${folder}/missing-${count}`)
    res.sendFile(`${folder}/root/a.txt`)
  })
  assert.equal((await ask('GET /?crowd=4096')).status, 503)
  await until(async () => (await ask('GET /')).text === 'abcdef')
})

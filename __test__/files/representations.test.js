'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const { describe, test } = require('node:test')
const zlib = require('node:zlib')
const { MiB, WAYS, noise, serveFolder } = require('../support/files')
const { seeded } = require('../support/random')

const DIGITS = { 'public/a.txt': '0123456789' }
const LONG_AGO = 'Thu, 01 Jan 2015 00:00:00 GMT'

for (const [name, way] of Object.entries(WAYS)) {
  describe(`a file ${name}`, () => {
    test('meets every conditional header', async (t) => {
      const { ask } = await serveFolder(t, way, DIGITS)
      const { etag, 'last-modified': date } = (await ask('GET /a.txt')).headers
      const Range = 'bytes=2-3'
      for (const [headers, status] of [
        [{ 'If-None-Match': `"other", W/${etag}` }, 304],
        [{ 'If-None-Match': '"other"', 'If-Modified-Since': date }, 200],
        [{ 'If-Modified-Since': date, Range }, 304],
        [{ 'If-Modified-Since': LONG_AGO }, 200],
        [{ 'If-Match': etag }, 200],
        [{ 'If-Match': '"other"' }, 412],
        [{ 'If-Unmodified-Since': date }, 200],
        [{ 'If-Unmodified-Since': LONG_AGO }, 412],
        [{ 'If-Range': etag, Range }, 206],
        [{ 'If-Range': date, Range }, 206],
        [{ 'If-Range': `W/${etag}`, Range }, 200],
        [{ 'If-Range': LONG_AGO, Range }, 200],
        [{ Range: 'bytes=0-1,5-6' }, 200],
      ]) {
        const reply = await ask('GET /a.txt', { headers })
        const text = { 200: '0123456789', 206: '23' }[status] ?? ''
        assert.deepEqual([reply.status, reply.text], [status, text], JSON.stringify(headers))
      }
    })

    test('repeats its caching headers in a 304, but not in a 416', async (t) => {
      const { ask } = await serveFolder(t, way, DIGITS, { maxAge: 90_500, immutable: true })
      const { etag } = (await ask('GET /a.txt')).headers
      const { headers } = await ask('GET /a.txt', { headers: { 'If-None-Match': etag } })
      assert.deepEqual([headers.etag, headers['cache-control']], [etag, 'max-age=90, immutable'])
      const past = await ask('GET /a.txt', { headers: { Range: 'bytes=10-' } })
      assert.deepEqual([past.status, past.headers['content-range']], [416, 'bytes */10'])
      assert.equal(past.headers['cache-control'], undefined)
    })

    test('leaves out, and does not act on, what is turned off', async (t) => {
      const { ask } = await serveFolder(t, way, DIGITS, {
        etag: false,
        lastModified: false,
        nosniff: false,
        range: false,
      })
      const headers = { Range: 'bytes=0-1', 'If-Modified-Since': 'Fri, 01 Jan 2100 00:00:00 GMT' }
      const reply = await ask('GET /a.txt', { headers })
      assert.equal(reply.status, 200)
      assert.deepEqual(Object.keys(reply.headers).sort(), [
        'cache-control',
        'connection',
        'content-length',
        'content-type',
        'date',
      ])
    })

    test('gives any range of a cached or a streamed file, and HEAD the head of the whole', async (t) => {
      const files = { 'public/small': noise(5000), 'public/large': noise(3 * MiB + 1) }
      const { ask } = await serveFolder(t, way, files)
      const random = seeded(7)
      for (const [file, content] of Object.entries(files)) {
        const path = file.slice('public'.length)
        for (let round = 0; round < 8; round++) {
          const [first, last] = [random.below(content.length), random.below(content.length)].sort((a, b) => a - b)
          const { bytes, headers } = await ask(`GET ${path}`, { headers: { Range: `bytes=${first}-${last}` } })
          assert.equal(headers['content-range'], `bytes ${first}-${last}/${content.length}`)
          assert.ok(bytes.equals(content.subarray(first, last + 1)))
        }
        const whole = await ask(`GET ${path}`)
        assert.ok(whole.bytes.equals(content))
        const head = await ask(`HEAD ${path}`, { headers: { Range: 'bytes=0-0' } })
        assert.deepEqual([head.status, { ...head.headers, date: '' }], [200, { ...whole.headers, date: '' }])
      }
    })

    test('comes as the sibling that the client likes best, unless that is out of date', async (t) => {
      const forms = { gzip: zlib.gzipSync('let a'), br: zlib.brotliCompressSync('let a'), zstd: Buffer.from('zstd') }
      const files = { 'public/a.js': 'let a', 'public/a.js.gz': forms.gzip, 'public/a.js.br': forms.br }
      const { ask, folder } = await serveFolder(t, way, { ...files, 'public/a.js.zst': forms.zstd })
      const get = (accepted) => ask('GET /a.js', { headers: { 'Accept-Encoding': accepted } })
      const tags = new Set()
      const choices = { 'gzip, br': 'br', 'gzip, br;q=0.5': 'gzip', zstd: 'zstd', deflate: undefined }
      for (const [accepted, coding] of Object.entries(choices)) {
        const { headers, bytes } = await get(accepted)
        assert.deepEqual(
          [headers['content-encoding'], headers['content-type'], headers.vary, bytes],
          [coding, 'text/javascript; charset=utf-8', 'Accept-Encoding', forms[coding] ?? Buffer.from('let a')],
        )
        tags.add(headers.etag)
      }
      assert.equal(tags.size, 4)
      fs.utimesSync(`${folder}/public/a.js.br`, new Date(LONG_AGO), new Date(LONG_AGO))
      assert.equal((await get('br, gzip')).headers['content-encoding'], 'gzip')
      const plain = await serveFolder(t, way, files, { precompressed: false })
      assert.equal((await plain.ask('GET /a.js', { headers: { 'Accept-Encoding': 'br' } })).text, 'let a')
    })
  })
}

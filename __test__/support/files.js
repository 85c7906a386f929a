'use strict'

const { createHash } = require('node:crypto')
const zlib = require('node:zlib')
const { serveStatic } = require('unode-rs')
const { serveApp } = require('./app')
const { temporaryFolder } = require('./folder')

const MiB = 2 ** 20

/** Bytes that do not compress, and in which no part repeats another. */
const noise = (size) => createHash('shake128', { outputLength: size }).update('noise').digest()

/** Text that compresses, in numbered lines. */
const prose = (size) =>
  Array.from({ length: Math.ceil(size / 16) }, (_, line) => `This is line ${line}.\n`)
    .join('')
    .slice(0, size)

/** By content coding. Older versions of Node have no zstd. */
const decoders = {
  br: zlib.brotliDecompressSync,
  gzip: zlib.gunzipSync,
  deflate: zlib.inflateSync,
  ...(zlib.zstdDecompressSync && { zstd: zlib.zstdDecompressSync }),
}

/** The text of a reply, whatever its coding. */
const decoded = ({ headers, bytes }) => String(decoders[headers['content-encoding']]?.(bytes) ?? bytes)

/** The two ways of a static route, which must answer alike. Each is given the App before the route is added. */
const WAYS = {
  'in the engine': () => {},
  'behind middleware': (app) => app.use((_req, _res, next) => next()),
}

/** Serves the `public` part of a new folder of `files`. */
async function serveFolder(t, way, files, options, appOptions) {
  const folder = temporaryFolder(t, files)
  const setUp = (app) => {
    way(app)
    app.get('/*', serveStatic(`${folder}/public`, options))
  }
  return { folder, ...(await serveApp(t, setUp, appOptions)) }
}

module.exports = { MiB, noise, prose, decoders, decoded, WAYS, serveFolder }

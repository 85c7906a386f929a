'use strict'
// uNode's functions for files and streams.

const fs = require('node:fs')
const { Writable } = require('node:stream')
const { contentTypeOf } = require('../../core/content/files')
const { fileNotFound } = require('./file-reply')
const { sendFile: sendFileOn } = require('./send-file')
const { kContext } = require('../symbols')

/** @typedef {import('../response/response').Response} Response */

const MEANS_MISSING = new Set(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP', 'ERR_INVALID_ARG_VALUE'])

/**
 * @param {string} filePath
 * @returns {import('../../../index').FileStats | undefined}
 */
function getFileStats(filePath) {
  try {
    const stats = fs.statSync(filePath, { throwIfNoEntry: false })
    if (!stats?.isFile()) return undefined
    const [contentType] = contentTypeOf(filePath).split(';')
    return { filePath, lastModified: stats.mtime.toUTCString(), size: stats.size, contentType }
  } catch (error) {
    if (MEANS_MISSING.has(Object(error).code)) return undefined
    throw error
  }
}

/**
 * @param {Response} res
 * @param {import('../../../index').FileStats | undefined} stats
 */
function streamFile(res, stats) {
  if (stats) res.sendFile(stats.filePath)
  else res[kContext].fail(fileNotFound())
}

/**
 * @param {unknown} ifModifiedSince a date in place of the request's header; anything else stands for the header
 * @param {Response} res
 * @param {string} path
 */
function sendFile(ifModifiedSince, res, path) {
  if (typeof ifModifiedSince !== 'string' || res.headersSent) return void res.sendFile(path)
  const context = res[kContext]
  const { exchange } = context
  const date = ifModifiedSince.replace(/[^ -~]/g, '')
  /** @param {string} name */
  const header = (name) => (name === 'if-modified-since' ? date : exchange.header(name))
  sendFileOn(context, path, {}, { method: exchange.method, header })
}

/** The reply as a Node stream. It is destroyed when the client leaves, and destroying it aborts the reply. */
class uNodeWritable extends Writable {
  #res

  /** @param {Response} res */
  constructor(res) {
    super()
    this.#res = res
    // `pipe()` returns its destination, which a handler may well return in turn.
    res[kContext].isPiping = true
    res.onAborted(() => this.destroy())
    // `pipe()` leaves its source open, and a file's descriptor is never collected.
    this.on('unpipe', (source) => {
      if (!this.destroyed || !(source instanceof fs.ReadStream)) return
      process.nextTick(() => source.listenerCount('data') === 0 && source.destroy())
    })
  }

  /** @type {Writable['_write']} */
  _write(piece, _encoding, done) {
    if (this.#res.write(piece)) done()
    else this.#res.drained().then(() => done())
  }

  /** @type {Writable['_final']} */
  _final(done) {
    this.#res.end()
    done()
  }

  /** @type {Writable['_destroy']} */
  _destroy(error, done) {
    if (error && !this.#res.done) this.#res[kContext].fail(error)
    else if (!this.#res.done) this.#res.close()
    done(error)
  }
}

module.exports = { getFileStats, streamFile, sendFile, uNodeWritable }

'use strict'
// Sends a file that the engine has found. Its headers, ranges and conditions are those of `send`,
// the package under Express: it runs once for each version of a file, and again for a request that
// is not a plain one. Only the finding and the bytes are the engine's.

const fs = require('node:fs')
const { fileBody, statFile } = require('../../core/content/files')
const { BoundedMap } = require('../../core/memo')
const { canEndInEngine, endInEngine, openTable } = require('../../http/internal')
const { headerOf } = require('../request')

const MAX_REMEMBERED_FILES = 4096
/** The options of `send` that shape the headers. */
const HEADER_OPTIONS = ['acceptRanges', 'cacheControl', 'etag', 'immutable', 'lastModified', 'maxAge', 'maxage']
const CONDITIONS = ['range', 'if-none-match', 'if-modified-since', 'if-match', 'if-unmodified-since']

/**
 * @typedef {import('../../core/content/files').FileInfo} FileInfo
 *
 * @typedef {object} Listeners as for the events of `send`
 * @property {(res: any, path: string, stat: fs.Stats) => void} [onHeaders]
 * @property {(error: unknown) => void} onError
 *
 * @typedef {object} FileVersion one version of a file
 * @property {string} path
 * @property {FileInfo} info
 * @property {fs.Stats} stat
 * @property {import('../../core/content/files').FileBody} body
 * @property {Map<string, { key: string, name: string, value: unknown }>} headers those of a plain reply, by their key
 */

/** Files under one set of `send`'s options. */
class Transfers {
  /** @type {Map<string, FileVersion>} */
  #versions = new BoundedMap(MAX_REMEMBERED_FILES)
  #send
  #options

  /**
   * @param {any} send the package
   * @param {object} options
   */
  constructor(send, options) {
    this.#send = send
    this.#options = options
  }

  /**
   * @param {any} req
   * @param {any} res
   * @param {FileVersion} version
   * @param {Listeners} listeners
   */
  start(req, res, version, listeners) {
    if (listeners.onHeaders === undefined && isPlain(req, res) && addHeaders(res, version)) {
      return endInEngine(res, version.body)
    }

    const { path, info } = version
    const transfer = this.#send(req, path, this.#options)
    const streamFromDisk = transfer.stream
    transfer.res = res
    /** @type {(path: string, range: { start: number }) => void} */
    transfer.stream = (_path, range) => {
      if (!canEndInEngine(res)) return streamFromDisk.call(transfer, path, range)
      endInEngine(res, fileBody(info, range.start, res.getHeader('content-length')))
    }
    transfer.on('error', listeners.onError)
    if (listeners.onHeaders) transfer.on('headers', listeners.onHeaders)
    transfer.send(path, version.stat)
  }

  /**
   * Null unless the engine found a file, and it is still as the engine saw it.
   * @param {string} path
   * @param {FileInfo | null | undefined} info
   */
  versionOf(path, info) {
    if (!info || info.isDirectory) return null
    const known = this.#versions.get(path)
    if (known?.info.version === info.version) return known
    const stat = statLike(path, info)
    if (stat === null) return null

    /** @type {FileVersion} */
    const version = { path, info, stat, body: fileBody(info), headers: new Map() }
    const dryRun = this.#send({ method: 'HEAD', headers: {} }, path, this.#options)
    dryRun.res = {
      headersSent: false,
      getHeader() {},
      /** @type {(name: string, value: unknown) => void} */
      setHeader(name, value) {
        const key = name.toLowerCase()
        version.headers.set(key, { key, name, value })
      },
      end() {},
    }
    dryRun.send(path, stat)
    this.#versions.set(path, version)
    return version
  }
}

/**
 * Applications get a whole `fs.Stats`. The engine has just looked, so this does not wait for a disk.
 * @param {string} path
 * @param {FileInfo} info
 */
function statLike(path, { size, mtimeMs }) {
  try {
    const stat = fs.statSync(path)
    return stat.size === size && Math.abs(stat.mtimeMs - mtimeMs) < 1 ? stat : null
  } catch {
    return null
  }
}

/**
 * @param {any} req
 * @param {any} res
 */
function isPlain(req, res) {
  for (const name of CONDITIONS) if (headerOf(req, name) !== undefined) return false
  return req.method === 'GET' && canEndInEngine(res)
}

/**
 * False, with nothing done, if the application has set one of them itself or watches `setHeader`.
 * @param {any} res
 * @param {FileVersion} version
 */
function addHeaders(res, { headers }) {
  const table = openTable(res)
  if (table === null) return false
  for (const key in table) if (headers.has(key)) return false
  for (const { key, name, value } of headers.values()) table[key] = [name, value]
  return true
}

/**
 * Calls back at once if the engine's cache has the answer. `undefined` stands for a failure, which
 * Express will meet and report in its own way. A lack of descriptors is an error with the status 503.
 * @param {string} path
 * @param {(info: FileInfo | null | undefined) => void} use
 * @param {(error: unknown) => void} onThrow
 */
function lookUp(path, use, onThrow) {
  const found = statFile(path)
  if (found instanceof Promise) {
    const fail = (/** @type {any} */ error) =>
      error?.code === 'EMFILE' ? onThrow(Object.assign(error, { status: 503, statusCode: 503 })) : use(undefined)
    return void found.then(use, fail).catch(onThrow)
  }
  try {
    use(found)
  } catch (error) {
    onThrow(error)
  }
}

module.exports = { HEADER_OPTIONS, Transfers, lookUp }

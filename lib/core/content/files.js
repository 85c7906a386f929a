'use strict'
// Files, for every front end. The engine finds, caches and sends them; no byte crosses into
// JavaScript unless `readFileBody` asks for it.
//
// A `FileSite` works out a whole answer: status, headers and which bytes. `statFile` gives only
// the facts, to a front end that makes its own head. Both return at once when the engine's cache
// knows the file to be unchanged, and give a promise otherwise. Either way the bytes are named by
// a `FileBody`, which `exchange.replyWithFile(status, head, body)` sends.

const native = require('../../native')
const { codedError } = require('../errors')
const { FileFact, FileKind, NO_COMPRESSION } = require('../exchange/records')

const PIECE_SIZE = 256 * 1024
/** Lookups of this thread that may wait for the disk. */
const MAX_WAITING = 4096
/** The request headers on which an answer can depend. */
const CONDITIONS = ['range', 'if-range', 'if-match', 'if-none-match', 'if-modified-since', 'if-unmodified-since']
const PREFERENCES = ['accept', 'accept-encoding']
const CONSULTED = [...PREFERENCES, ...CONDITIONS]

/**
 * Bytes of one version of a file. It is plain data and holds nothing open, so it may be dropped
 * or sent more than once. If that version is gone when it is sent, the client gets 503.
 * @typedef {import('../../native/binding').FileBody} FileBody
 *
 * @typedef {import('../../native/binding').Encoding} Encoding
 *
 * @typedef {object} SiteOptions they are not checked here
 * @property {string} [root] absolute; nothing outside it is served, and names under it must be spelt as on
 *   the disk. Without it only `answerName` works.
 * @property {string} [prefix] is taken off URL paths, as in `/static`; a path without it is not found
 * @property {string[]} [index] what a folder serves. Default: nothing.
 * @property {boolean} [redirect] a folder's URL without its closing slash gets 301. Default: true.
 * @property {string} [fallback] a file under the root, for page requests that find nothing
 * @property {boolean} [dotfiles] serve names that start with a dot. Default: only `.well-known`.
 * @property {string} [cacheControl] the header's value. Default: no header.
 * @property {boolean} [etag] Default: true, as for the next three.
 * @property {boolean} [lastModified]
 * @property {boolean} [nosniff]
 * @property {boolean} [range]
 * @property {{ files: number, size: number }} [keep] limits the files whose bytes it keeps in the cache
 * @property {Encoding[]} [precompressed] siblings to look for, best first. Default: none.
 * @property {Encoding[]} [compress] used even if the server's `compression` is off. The engine
 *   compresses as it sends, so the answer's head and `readFileBody` are those of the plain file.
 *
 * @typedef {object} FileRequest an `Exchange` is one
 * @property {string} method for any but GET and HEAD, conditions and ranges are ignored
 * @property {(name: string) => string | null | undefined} header is given names in lower case
 * @property {string} [query] without its question mark; a redirect keeps it
 *
 * @typedef {object} FileAnswer
 * @property {number} status 200, 206, 301, 304, 412 or 416
 * @property {string} head `name:value\n` lines, with names in lower case and none repeated
 * @property {FileBody} [body] with 200 and 206, also for HEAD, where the engine leaves it out
 * @property {string} path of the file on disk
 *
 * @typedef {object} FileInfo
 * @property {boolean} isDirectory
 * @property {number} size
 * @property {number} mtimeMs as in `fs.Stats`
 * @property {number} version changes when the file does, so a head may be remembered under it
 * @property {string} key names the file to the engine
 */

/**
 * `null` means that there is nothing to serve: no such file, a hidden one, or a bad path. Any
 * other failure, such as EACCES, EMFILE or UNODE_DISK_BUSY, is a rejection with that `code`.
 * @template T
 * @typedef {T | null | Promise<T | null>} Lookup
 */

let waiting = 0

/**
 * @template T
 * @param {() => Promise<T>} ask
 */
async function askDisk(ask) {
  if (waiting >= MAX_WAITING) throw codedError('UNODE_DISK_BUSY', `${MAX_WAITING} requests are waiting for the disk`)
  waiting++
  try {
    return await ask()
  } finally {
    waiting--
  }
}

/**
 * Whether a lookup failed for want of descriptors or of room to wait. The client then gets 503.
 * @param {any} error
 */
const isOverload = (error) => error?.code === 'EMFILE' || error?.code === 'UNODE_DISK_BUSY'

class FileSite {
  /** @param {SiteOptions} options */
  constructor(options) {
    const { index = [], redirect = true, dotfiles = false, precompressed = [], compress = [] } = options
    const { etag = true, lastModified = true, nosniff = true, range = true } = options
    const switches = { redirect, dotfiles, etag, lastModified, nosniff, range }
    this.native = new native.Site({ ...options, ...switches, index, precompressed, compress })
  }

  /**
   * @param {string} path of a URL, still percent-encoded; raw bytes are Latin-1, as in `exchange.path`
   * @param {FileRequest} request
   * @returns {Lookup<FileAnswer>}
   */
  answerUrl(path, request) {
    return this.#answer(true, request.query ? `${path}?${request.query}` : path, request)
  }

  /**
   * One file, without index or fallback.
   * @param {string} name not encoded: under the root, or absolute if there is none
   * @param {FileRequest} request
   * @returns {Lookup<FileAnswer>}
   */
  answerName(name, request) {
    return this.#answer(false, name, request)
  }

  /**
   * @param {boolean} isUrl
   * @param {string} target
   * @param {FileRequest} request
   */
  #answer(isUrl, target, request) {
    const { method } = request
    let fields = ''
    for (const name of method === 'GET' || method === 'HEAD' ? CONSULTED : PREFERENCES) {
      const value = request.header(name)
      // Only GET has ranges.
      if (typeof value === 'string' && (name !== 'range' || method === 'GET')) fields += `${name}:${value}\n`
    }
    const answer = this.native.answerNow(isUrl, target, fields)
    return answer === false ? askDisk(() => this.native.answer(isUrl, target, fields)) : answer
  }
}

const facts = new Float64Array(FileFact.COUNT)
const factBytes = new Uint8Array(facts.buffer)

/**
 * @param {string} key
 * @param {ArrayLike<number>} found
 * @returns {FileInfo | null}
 */
function toInfo(key, found) {
  if (found[FileFact.KIND] === FileKind.MISSING) return null
  const isDirectory = found[FileFact.KIND] === FileKind.DIRECTORY
  return {
    isDirectory,
    size: found[FileFact.SIZE],
    mtimeMs: found[FileFact.MODIFIED],
    version: found[FileFact.VERSION],
    key,
  }
}

/**
 * The facts of a regular file or a folder. It applies no rule about names.
 * @param {string} path absolute
 * @param {string} [root] if given, a path that leads outside it, even by a symbolic link, is not found
 * @returns {Lookup<FileInfo>}
 */
function statFile(path, root = '') {
  const key = `${root}\0${path}`
  if (native.statFileNow(key, factBytes)) return toInfo(key, facts)
  return askDisk(() => native.statFile(key)).then((found) => toInfo(key, found))
}

/**
 * @param {FileInfo} info of a file
 * @param {number} [start]
 * @param {number} [length]
 * @returns {FileBody}
 */
const fileBody = ({ key, version, size }, start = 0, length = size - start) => ({
  key,
  version,
  start,
  length,
  compression: NO_COMPRESSION,
})

/**
 * The bytes themselves, for whoever must see them. It throws if the file changes under it.
 * @param {FileBody} body
 * @returns {AsyncGenerator<Buffer, void>}
 */
async function* readFileBody({ key, version, start, length }) {
  for (let done = 0; done < length; done += PIECE_SIZE) {
    yield await native.readFile(key, version, start + done, Math.min(PIECE_SIZE, length - done))
  }
}

/**
 * The Content-Type for a file's name, with a charset if it is text.
 * @param {string} name
 */
const contentTypeOf = (name) => native.contentTypeOf(name)

module.exports = { FileSite, isOverload, statFile, fileBody, readFileBody, contentTypeOf }

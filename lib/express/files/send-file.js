'use strict'
// `res.sendFile`, and so `res.download`, for an ordinary name that is a file. Express's own method
// has every other call, and so reports every mistake and every missing file.

const fs = require('node:fs')
const path = require('node:path')
const { canEndInEngine } = require('../../http/internal')
const { hasOnly } = require('../known-options')
const { memoize } = require('../../core/memo')
const { isOrdinaryName } = require('./names')
const { HEADER_OPTIONS, lookUp, Transfers } = require('./transfer')

const OPTIONS = new Set([...HEADER_OPTIONS, 'dotfiles', 'headers', 'root'])
/** The engine's cache takes a moment to notice a change, and handlers often send what they have just written. */
const SETTLING_TIME = 100
const DOTFILE_RULES = [undefined, 'allow', 'deny', 'ignore']

/**
 * The file on disk, or null if the name needs `send`'s rules.
 * @param {unknown} name
 * @param {unknown} root
 */
function fileFor(name, root) {
  if (typeof name !== 'string' || name.endsWith('/') || !name.isWellFormed()) return null
  if (root) return typeof root === 'string' && isOrdinaryName(name) ? path.join(path.resolve(root), name) : null
  const portable = path.sep === '/' ? name : name.replace(/^[a-z]:\\/i, '/').replaceAll('\\', '/')
  return portable.startsWith('/') && isOrdinaryName(portable) ? path.resolve(name) : null
}

/**
 * Tells `done` how the transfer ended, once.
 * @param {any} res
 * @param {(error?: unknown) => void} done
 * @returns {(error: unknown) => void} for a failure before the first byte
 */
function reportTo(res, done) {
  const onFinish = () => settle()
  const onClose = () => settle(Object.assign(new Error('Request aborted'), { code: 'ECONNABORTED' }))
  /** @param {unknown} [error] */
  const settle = (error) => {
    res.off('finish', onFinish).off('close', onClose)
    done(error)
  }
  res.on('finish', onFinish).on('close', onClose)
  return settle
}

/** @param {import('../installation').Installation} installation */
function createSendFile(installation) {
  const stock = installation.express.response
  const stockSendFile = stock.sendFile
  if (!installation.knows('send') || !installation.defines('./lib/response', stockSendFile)) return {}
  const send = installation.require('send')
  const transfersFor = memoize((options) => new Transfers(send, JSON.parse(options)))

  /**
   * @param {any} res
   * @param {any} options
   */
  function transfersOf(res, options) {
    const chosen = Object.fromEntries(HEADER_OPTIONS.map((name) => [name, options[name]]))
    if (installation.major > 4) chosen.etag = res.app.enabled('etag')
    // JSON is the cache's key, so options that it would alter, such as Infinity, are not cached.
    const isPlainData = Object.values(chosen).every(
      (value) => ['undefined', 'boolean', 'string'].includes(typeof value) || Number.isFinite(value),
    )
    return isPlainData ? transfersFor(JSON.stringify(chosen)) : null
  }

  /**
   * @this {any}
   * @param {any[]} args
   */
  function sendFile(...args) {
    const [name, second, third] = args
    const options = typeof second === 'function' ? {} : second || {}
    const done = typeof second === 'function' ? second : third
    const isUsual =
      stock.sendFile === stockSendFile && hasOnly(options, OPTIONS) && DOTFILE_RULES.includes(options.dotfiles)
    const file = isUsual && canEndInEngine(this) ? fileFor(name, options.root) : null
    const transfers = file === null ? null : transfersOf(this, options)
    if (file === null || transfers === null) return stock.sendFile.apply(this, args)

    const { req } = this
    const { next } = req
    const { headers } = options
    const onHeaders = headers && (() => Object.keys(headers).forEach((key) => void this.setHeader(key, headers[key])))
    const sendByExpress = () => {
      // It reports to whatever `req.next` is when it is called.
      const current = req.next
      req.next = next
      stock.sendFile.apply(this, args)
      req.next = current
    }

    // Like Express, this waits for the disk, and handlers rely on that to set headers after the call.
    fs.stat(file, (error, stat) => {
      /** @param {import('../../core/content/files').FileInfo | null | undefined} info */
      const answer = (info) => {
        const version = canEndInEngine(this) ? transfers.versionOf(file, info) : null
        if (version === null || version.stat.ctimeMs !== stat.ctimeMs) sendByExpress()
        else transfers.start(req, this, version, { onHeaders, onError: done ? reportTo(this, done) : next })
      }
      if (error || Date.now() - stat.ctimeMs < SETTLING_TIME) sendByExpress()
      else lookUp(file, answer, (/** @type {any} */ error) => (done && error?.code === 'EMFILE' ? done : next)(error))
    })
  }

  return { sendFile }
}

module.exports = { createSendFile }

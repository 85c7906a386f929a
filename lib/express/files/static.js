'use strict'
// `express.static` for an ordinary name that is a file, or is nothing. Folders without their slash,
// dotfiles, `extensions` and every error are answered by Express's own middleware.

const path = require('node:path')
const { exchangeOf } = require('../../http/internal')
const { hasOnly } = require('../known-options')
const { memoize } = require('../../core/memo')
const { ordinaryNameOf } = require('./names')
const { HEADER_OPTIONS, lookUp, Transfers } = require('./transfer')

const OPTIONS = new Set([...HEADER_OPTIONS, 'dotfiles', 'extensions', 'fallthrough', 'index', 'redirect', 'setHeaders'])

/** @param {import('../installation').Installation} installation */
function createStatic(installation) {
  const stock = installation.express.static
  if (!installation.knows('send', 'serve-static') || !installation.defines('serve-static', stock)) return stock
  const send = installation.require('send')
  const parseUrl = installation.require('parseurl')

  /**
   * @param {string} root
   * @param {any} [given]
   */
  function createServeStatic(root, given) {
    const serveByExpress = stock(root, given)
    const options = given || {}
    if (!hasOnly(options, OPTIONS)) return serveByExpress

    const folder = path.resolve(root)
    const indexes = [options.index === undefined ? 'index.html' : options.index || []].flat()
    const transfers = new Transfers(send, options)
    const onHeaders = options.setHeaders || undefined
    const passesMisses = options.fallthrough !== false && !options.extensions

    /** The file that is tried first for a URL's path. */
    const fileFor = memoize((urlPath) => {
      const name = ordinaryNameOf(urlPath)
      if (name === null || !name.endsWith('/')) return name && path.join(folder, name)
      return typeof indexes[0] === 'string' ? path.join(folder, name, indexes[0]) : null
    })

    /**
     * @param {any} req
     * @param {any} res
     * @param {(error?: unknown) => void} next
     */
    return function serveStatic(req, res, next) {
      const isRead = req.method === 'GET' || req.method === 'HEAD'
      if (!isRead || exchangeOf(req) === undefined) return serveByExpress(req, res, next)
      const { pathname } = parseUrl(req)
      const isMountPoint = pathname === '/' && !parseUrl.original(req).pathname.endsWith('/')
      const file = isMountPoint || typeof pathname !== 'string' ? null : fileFor(pathname)
      if (file === null) return serveByExpress(req, res, next)

      /** @param {import('../../core/content/files').FileInfo | null | undefined} info */
      const answer = (info) => {
        if (info === null && passesMisses && (indexes.length === 1 || !pathname.endsWith('/'))) return next()
        const version = transfers.versionOf(file, info)
        if (version === null) serveByExpress(req, res, next)
        else transfers.start(req, res, version, { onHeaders, onError: next })
      }
      lookUp(file, answer, next)
    }
  }

  // Express 4 has `mime` here.
  return Object.assign(createServeStatic, stock)
}

module.exports = { createStatic }

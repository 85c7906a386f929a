'use strict'
// `res.sendFile()`.

const { basename, resolve } = require('node:path')
const { inspect } = require('node:util')
const { invalidArgument } = require('../../core/errors')
const { FileSite } = require('../../core/content/files')
const { BoundedMap } = require('../../core/memo')
const { checkOptions, location } = require('../../core/options')
const { FILE_RULES, cacheControlOf, toPath } = require('./file-options')
const { fileNotFound, sendAnswer, whenLookedUp } = require('./file-reply')
const { bypassesRoute } = require('./plain-path')

const MAX_REMEMBERED_SITES = 256

/** @type {Record<string, import('../../core/options').Rule>} */
const RULES = {
  ...FILE_RULES,
  root: location,
  download: { expects: 'true, false or a file name', accepts: (value) => ['boolean', 'string'].includes(typeof value) },
}

/** A site is a native object, which costs too much to make for each request. @type {Map<string, FileSite>} */
const sites = new BoundedMap(MAX_REMEMBERED_SITES)

/**
 * @param {string} root
 * @param {import('../../../index').FileOptions} options
 */
function siteFor(root, options) {
  const settings = { root, dotfiles: options.dotfiles, cacheControl: cacheControlOf(options) }
  const key = `${settings.dotfiles}\0${settings.cacheControl}\0${root}`
  const site = sites.get(key) ?? new FileSite(settings)
  sites.set(key, site)
  return site
}

/**
 * RFC 6266: a plain name for every client, and the true one beside it where they differ.
 * @param {string} name
 */
function attachment(name) {
  const plain = name.replace(/[^ -~]|["\\%]/gu, '_')
  if (plain === name) return `attachment; filename="${name}"`
  const escaped = [...Buffer.from(name)].map((byte) => {
    const letter = String.fromCharCode(byte)
    return /[\w.~-]/.test(letter) ? letter : `%${byte.toString(16).padStart(2, '0').toUpperCase()}`
  })
  return `attachment; filename="${plain}"; filename*=UTF-8''${escaped.join('')}`
}

/**
 * @param {import('../request-context').RequestContext} context
 * @param {string | URL} given
 * @param {import('../../../index').SendFileOptions} [options]
 * @param {import('../../core/content/files').FileRequest} [request]
 */
function sendFile(context, given, options = {}, request = context.exchange) {
  if (typeof given !== 'string' && !(given instanceof URL)) {
    throw invalidArgument(`sendFile() needs a path or a file URL, not ${inspect(given)}`)
  }
  checkOptions(options, RULES)
  const path = toPath(given)
  const root = options.root === undefined ? '' : resolve(toPath(options.root))
  const { download } = options
  const { status } = context.head
  // An error page is not the resource that the request's conditions and ranges speak of.
  const asked = status === 200 ? request : { method: 'GET', header: () => undefined }
  const isHidden = root !== '' && bypassesRoute(context, path)
  const lookup = isHidden ? null : siteFor(root, options).answerName(root === '' ? resolve(path) : path, asked)
  whenLookedUp(context, lookup, (answer) => {
    if (answer === null) return context.fail(fileNotFound())
    if (download)
      context.head.add('content-disposition', attachment(basename(download === true ? path : download)), true)
    sendAnswer(context, answer, status === 200 ? answer.status : status)
  })
}

module.exports = { sendFile }

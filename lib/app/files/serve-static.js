'use strict'
// `serveStatic()`: a folder as a route's handler, or as middleware.

const { resolve } = require('node:path')
const { inspect } = require('node:util')
const { invalidArgument } = require('../../core/errors')
const { FileSite } = require('../../core/content/files')
const { boolean, checkOptions, either, location } = require('../../core/options')
const { markAsFileServer } = require('../routing/chains')
const { withDirectAnswer } = require('../routing/direct-routes')
const { FILE_RULES, cacheControlOf, toPath } = require('./file-options')
const { fileNotFound, sendAnswer, whenLookedUp } = require('./file-reply')
const { bypassesRoute } = require('./plain-path')
const { methodNotAllowed } = require('../http-error')
const { kContext } = require('../symbols')

/** @typedef {import('../../core/options').Rule} Rule */

/** @type {import('../../core/content/files').Encoding[]} */
const SIBLINGS = ['br', 'zstd', 'gzip']

/** @type {Rule} */
const innerFile = {
  expects: 'the name of a file inside the folder',
  accepts: (value) => typeof value === 'string' && value !== '' && !/\\|\0|(^|\/)\.\.(\/|$)/.test(value),
}

/** @type {Record<string, Rule>} */
const RULES = {
  ...FILE_RULES,
  normalize: {
    expects: "the start of a path, as in '/static'",
    accepts: (value) => value === '' || (innerFile.accepts(value) && !/%(?![0-9a-f]{2})/i.test(String(value))),
  },
  index: either(boolean, innerFile, {
    expects: 'a list of names',
    accepts: (value) => Array.isArray(value) && value.every(innerFile.accepts),
  }),
  fallback: innerFile,
  redirect: boolean,
  fallthrough: boolean,
  precompressed: boolean,
  etag: boolean,
  lastModified: boolean,
  nosniff: boolean,
  range: boolean,
}

/**
 * @param {string | URL} folder
 * @param {import('../../../index').ServeStaticOptions} [options]
 */
function serveStatic(folder, options = {}) {
  if (!location.accepts(folder)) throw invalidArgument(`serveStatic() needs a folder, not ${inspect(folder)}`)
  checkOptions(options, RULES)
  const { index = true, precompressed = true, fallthrough = true } = options
  const settings = {
    ...options,
    root: resolve(toPath(folder)),
    prefix: options.normalize,
    index: index === true ? ['index.html'] : [index || []].flat(),
    cacheControl: cacheControlOf(options),
    precompressed: precompressed ? SIBLINGS : [],
  }
  const site = new FileSite(settings)
  const withoutFallback = options.fallback === undefined ? site : new FileSite({ ...settings, fallback: undefined })

  /** @type {import('../request-context').Handler} */
  const handler = (_req, res, next) => {
    const context = res[kContext]
    const { exchange } = context
    if (exchange.method !== 'GET' && exchange.method !== 'HEAD') {
      return next(fallthrough ? undefined : methodNotAllowed(res, 'GET, HEAD'))
    }
    const source = site === withoutFallback || context.mayFallBack ? site : withoutFallback
    const lookup = bypassesRoute(context) ? null : source.answerUrl(exchange.path, exchange)
    whenLookedUp(context, lookup, (answer) => {
      if (answer !== null) sendAnswer(context, answer)
      else next(fallthrough ? undefined : fileNotFound())
    })
  }
  return withDirectAnswer(markAsFileServer(handler), (table, id, guarded) =>
    table.answerFiles(id, guarded, site.native),
  )
}

module.exports = { serveStatic }

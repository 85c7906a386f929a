'use strict'
// A file server decodes every escape and skips empty and dot segments, and the router does neither. So `//private/a`
// names a file whose own path may belong to a route that would refuse it. Such a request must find no file.

const { fromLatin1 } = require('../../core/exchange/text')
const { hasOtherReading, resolvedSegments } = require('../routing/prefix')

/** What the router expects to be escaped. */
const ESCAPED = /[^!-~]+|["%<>`{}]/g

/**
 * Whether the request's path, spelt plainly, would have reached another route.
 * @param {import('../request-context').RequestContext} context
 * @param {string} [name] of a file that a handler chose. If the path had no part in it, nothing is bypassed.
 */
function bypassesRoute({ app, exchange, route }, name) {
  const { path, method } = exchange
  if (!hasOtherReading(path)) return false
  const segments = resolvedSegments(fromLatin1(path))
  if (name !== undefined && !name.includes(segments.at(-1) ?? '')) return false
  if (path.endsWith('/')) segments.push('')
  const plain = `/${segments.join('/').replace(ESCAPED, encodeURIComponent)}`
  const owner = app.unmatched().routeFor(method, plain)
  return owner !== undefined && owner !== route
}

module.exports = { bypassesRoute }

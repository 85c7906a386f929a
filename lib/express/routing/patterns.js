'use strict'
// A route's whole pattern, for the monitor. `req.baseUrl` will not do: it is the client's text.

const { labelRoute } = require('../../core/monitor')
const { exchangeOf } = require('../../http/internal')
const { ANY, prefixOf } = require('./prefix')

/** @import { Layer, Request } from './shapes' */

/** Stands for what a mount has matched, where its pattern is not known. */
const UNKNOWN = '/*'

/** What `use` was given, which most releases of Express do not keep. @type {WeakMap<Layer, unknown>} */
const mountPaths = new WeakMap()
/** For each request, the pattern behind each `baseUrl` and mount that it has had. @type {WeakMap<Request, Map<string | Layer, string>>} */
const bases = new WeakMap()

/**
 * @param {Layer[]} layers that one call of `use` has added
 * @param {unknown} first its first argument
 */
function rememberMounts(layers, first) {
  if (typeof [first].flat(Infinity)[0] === 'function') return
  for (const layer of layers) mountPaths.set(layer, first)
}

/**
 * A layer that Express's own `use` has made may have only a regular expression.
 * @param {Layer} layer
 * @param {string} matched
 */
function patternOf(layer, matched) {
  const written = mountPaths.get(layer) ?? layer.rawPath
  if (written !== undefined) return typeof written === 'string' ? written.replace(/\/$/, '') : String(written)
  const names = layer.keys.map((key) => Object(key).name)
  const known = prefixOf(layer, layer.match).map((segment) => `/${segment === ANY ? `:${names.shift()}` : segment}`)
  const isWhole = known.length === matched.replace(/\/$/, '').split('/').length - 1
  return known.join('') + (isWhole ? '' : UNKNOWN)
}

/**
 * @param {Request} req
 * @param {string | undefined} baseUrl
 */
const baseOf = (req, baseUrl) => (baseUrl ? (bases.get(req)?.get(baseUrl) ?? UNKNOWN) : '')

/**
 * @param {Request} req has just been given its `baseUrl`
 * @param {string | undefined} outerBaseUrl
 * @param {Layer} layer
 * @param {string} matched
 */
function noteMount(req, outerBaseUrl, layer, matched) {
  const known = bases.get(req) ?? new Map()
  // A router that is mounted on itself keeps its first pattern, or each depth would be a new series.
  const pattern = known.get(layer) ?? baseOf(req, outerBaseUrl) + patternOf(layer, matched)
  bases.set(req, known.set(layer, pattern).set(req.baseUrl, pattern))
}

/** @param {any} req has just been given its `route` */
function notePattern(req) {
  const exchange = exchangeOf(req)
  if (exchange) labelRoute(exchange, baseOf(req, req.baseUrl) + req.route.path)
}

module.exports = { rememberMounts, noteMount, notePattern }

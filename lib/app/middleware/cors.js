'use strict'
// Cross-origin resource sharing.

const { boolean, checkOptions, duration, invalidOption } = require('../../core/options')

/**
 * @typedef {import('../request-context').Handler} Handler
 * @typedef {import('../response/response').Response} Response
 * @typedef {import('../../../index').CorsOptions} CorsOptions
 */

/** @param {unknown} value */
const isPattern = (value) => typeof value === 'string' || value instanceof RegExp

/** @type {import('../../core/options').Rule} */
const names = {
  expects: 'a string or an array of strings',
  accepts: (value) => [value].flat().every((item) => typeof item === 'string'),
}

/** @type {Record<string, import('../../core/options').Rule>} */
const RULES = {
  origin: {
    expects: 'an origin, a RegExp, an array of those, a function or a boolean',
    accepts: (value) => ['boolean', 'function'].includes(typeof value) || [value].flat().every(isPattern),
  },
  methods: names,
  allowedHeaders: names,
  exposedHeaders: names,
  credentials: boolean,
  maxAge: duration,
}

/** What `cors()` has made, so that a preflight can find the policy of the route that it asks about. */
const policies = new WeakSet()

/** @param {Handler} handler */
const isCorsPolicy = (handler) => policies.has(handler)

/** @param {string | readonly string[] | undefined} value */
const listOf = (value) => (value === undefined ? undefined : [value].flat().join(', '))

/**
 * @param {NonNullable<CorsOptions['origin']>} allowed
 * @returns {(origin: string) => boolean | Promise<boolean>}
 */
function matcherOf(allowed) {
  if (typeof allowed === 'function') return allowed
  if (typeof allowed === 'boolean') return () => allowed
  const patterns = [allowed].flat()
  // `search` ignores `lastIndex`, by which a global RegExp would fail every second request.
  return (origin) => patterns.some((each) => (typeof each === 'string' ? each === origin : origin.search(each) !== -1))
}

/**
 * @param {CorsOptions} [options]
 * @returns {Handler}
 */
function cors(options = {}) {
  checkOptions(options, RULES)
  const { origin: allowed = '*', credentials = false, maxAge } = options
  const isOpen = [allowed].flat().includes('*')
  if (isOpen && credentials)
    throw invalidOption('The option "credentials" needs an "origin": browsers refuse it with "*"')
  const matches = isOpen ? () => true : matcherOf(allowed)
  const methods = listOf(options.methods)?.toUpperCase() ?? 'GET, HEAD, POST, PUT, PATCH, DELETE'
  const allowedHeaders = listOf(options.allowedHeaders)
  const exposedHeaders = listOf(options.exposedHeaders)

  /**
   * @param {Response} res
   * @param {string} askedHeaders
   */
  function describePolicy(res, askedHeaders) {
    res.header('access-control-allow-methods', methods)
    const headers = allowedHeaders ?? askedHeaders
    if (headers) res.header('access-control-allow-headers', headers)
    if (allowedHeaders === undefined) res.writeHeader('vary', 'Access-Control-Request-Headers')
    if (maxAge !== undefined) res.header('access-control-max-age', Math.ceil(maxAge / 1000))
  }

  /** @type {Handler} */
  const policy = (req, res, next) => {
    const origin = req.getHeader('origin')
    const isPreflight =
      origin !== '' && req.method === 'OPTIONS' && req.getHeader('access-control-request-method') !== ''
    const askedHeaders = isPreflight ? req.getHeader('access-control-request-headers') : ''
    /** @param {unknown} isAllowed */
    const conclude = (isAllowed) => {
      if (!isOpen) res.writeHeader('vary', 'Origin')
      if (isAllowed) {
        res.header('access-control-allow-origin', isOpen ? '*' : origin)
        if (credentials) res.header('access-control-allow-credentials', 'true')
        if (isPreflight) describePolicy(res, askedHeaders)
        else if (exposedHeaders) res.header('access-control-expose-headers', exposedHeaders)
      }
      return isPreflight ? res.status(204).end() : next()
    }
    const verdict = (isOpen || origin !== '') && matches(origin)
    return typeof verdict === 'object' ? Promise.resolve(verdict).then(conclude) : conclude(verdict)
  }
  policies.add(policy)
  return policy
}

module.exports = { cors, isCorsPolicy }

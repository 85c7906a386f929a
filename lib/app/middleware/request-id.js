'use strict'
// An id for each request, by which its log lines and its reply can be matched.

const { declareRequestId } = require('../../core/content/cache')
const { forwardedValue } = require('../../core/exchange/proxy-trust')
const { callable, checkOptions } = require('../../core/options')
const { kContext } = require('../symbols')

/** Covers UUIDs, base64 and the ids of the common load balancers. */
const PLAUSIBLE_ID = /^[\w.:;=+/@|-]{1,200}$/

/** @type {Record<string, import('../../core/options').Rule>} */
const RULES = {
  header: { expects: "a header's name", accepts: (value) => typeof value === 'string' && /^[\w-]+$/.test(value) },
  generate: callable,
}

/**
 * @param {import('../../../index').RequestIdOptions} [options]
 * @returns {import('../request-context').Handler}
 */
function requestId(options = {}) {
  checkOptions(options, RULES)
  const { header = 'x-request-id', generate = require('node:crypto').randomUUID } = options
  /** The servers whose cache knows of the header. @type {WeakSet<object>} */
  const declared = new WeakSet()
  return (req, res, next) => {
    const { exchange, app } = req[kContext]
    if (app.settings.cache && !declared.has(exchange.queue)) {
      declared.add(exchange.queue)
      declareRequestId(exchange.queue, header, app.settings.trustProxy)
    }
    const given = forwardedValue(exchange, app.settings.trustProxy, header)
    const id = given !== undefined && PLAUSIBLE_ID.test(given) ? given : generate()
    res.header(header, id)
    req.locals.requestId = id
    return next()
  }
}

module.exports = { requestId }

'use strict'
// Headers that turn on a browser's defences.

const { checkField } = require('../../core/exchange/fields')
const { checkOptions, either, oneOf, text } = require('../../core/options')

/** Those that are off would break an ordinary page, and have no value that suits every site. */
const DEFAULTS = {
  contentSecurityPolicy: false,
  crossOriginEmbedderPolicy: false,
  crossOriginOpenerPolicy: 'same-origin',
  crossOriginResourcePolicy: 'same-origin',
  originAgentCluster: '?1',
  permissionsPolicy: false,
  referrerPolicy: 'no-referrer',
  strictTransportSecurity: 'max-age=31536000; includeSubDomains',
  xContentTypeOptions: 'nosniff',
  xFrameOptions: 'SAMEORIGIN',
}

const RULES = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, either(text, oneOf(false))]))

/**
 * @param {import('../../../index').SecureHeadersOptions} [options]
 * @returns {import('../request-context').Handler}
 */
function secureHeaders(options = {}) {
  checkOptions(options, RULES)
  const fields = Object.entries(DEFAULTS).flatMap(([option, usual]) => {
    const value = options[/** @type {keyof typeof DEFAULTS} */ (option)] ?? usual
    if (typeof value !== 'string') return []
    const name = option.replace(/[A-Z]/g, '-$&').toLowerCase()
    checkField(name, value)
    return { name, value }
  })
  return (_req, res, next) => {
    for (const { name, value } of fields) res.header(name, value)
    return next()
  }
}

module.exports = { secureHeaders }

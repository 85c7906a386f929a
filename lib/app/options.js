'use strict'
// What an App accepts beside the engine's options: in its constructor, in `listen` and in `close`.

const { invalidArgument } = require('../core/errors')
const { boolean, checkOptions, closeTimeout, either, integer, logger, oneOf, text } = require('../core/options')
const { isCatchableSignal } = require('../core/server/shutdown')

/** @typedef {import('../core/options').Rule} Rule */

/** @type {Record<string, Rule>} */
const APP_RULES = {
  logger,
  requestLifetime: oneOf('handler', 'response'),
  shutdown: either(boolean, {
    expects: '{ signals, timeout, hooks }',
    accepts: (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  }),
}

/** @type {Record<string, Rule>} */
const SHUTDOWN_RULES = {
  signals: {
    expects: "signals that can be caught, such as ['SIGTERM']",
    accepts: (value) => [value].flat().every(isCatchableSignal),
  },
  timeout: closeTimeout,
  hooks: { expects: 'functions', accepts: (value) => [value].flat().every((hook) => typeof hook === 'function') },
}

const LISTEN_RULES = { port: integer(0, 65535), host: text, path: text, backlog: integer(1, 65535), ipv6Only: boolean }
const CLOSE_RULES = { timeout: closeTimeout }

/**
 * @param {unknown} target
 * @returns {import('../core/server/endpoint').Endpoint}
 */
function endpointOf(target) {
  const endpoint = typeof target === 'object' && target !== null ? { ...target } : { port: target ?? null }
  // As it comes from the environment.
  if ('port' in endpoint && typeof endpoint.port === 'string' && /^\d+$/.test(endpoint.port)) {
    endpoint.port = Number(endpoint.port)
  }
  checkOptions(endpoint, LISTEN_RULES)
  const checked = /** @type {import('../core/server/endpoint').Endpoint} */ (endpoint)
  if ((checked.port === undefined) === (checked.path === undefined)) {
    throw invalidArgument('listen() needs either a port or a path')
  }
  return checked
}

module.exports = { APP_RULES, SHUTDOWN_RULES, CLOSE_RULES, endpointOf }

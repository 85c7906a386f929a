'use strict'
// Everything that a program can set on Node's servers, each with what becomes of it here. A test
// compares these lists with the running Node, so that nothing new is passed over.

const { stepAside } = require('./step-aside')

/** @typedef {import('./server').EngineServer} EngineServer */

/** @param {string} names */
const list = (names) => names.trim().split(/\s+/)

/** The engine does as Node does, or steps aside for a value that it cannot serve. */
const HONOURED = list(`
  IncomingMessage ServerResponse headersTimeout httpAllowHalfOpen joinDuplicateHeaders keepAliveTimeout
  keepAliveTimeoutBuffer maxConnections maxHeaderSize maxHeadersCount maxRequestsPerSocket rejectNonStandardBodyWrites
  requestTimeout requireHostHeader shouldUpgradeCallback timeout uniqueHeaders
  address close closeAllConnections closeIdleConnections getConnections listen listening ref setTimeout unref
  backlog exclusive fd handle host ipv6Only path port readableAll reusePort signal writableAll
  http.STATUS_CODES http.maxHeaderSize --max-http-header-size
`)

/** They change neither who is let in nor what is sent. */
const HARMLESS = [
  // Tuning of sockets, buffers and timers.
  ...list(`
    allowHalfOpen connectionsCheckingInterval dropMaxConnection highWaterMark keepAlive keepAliveInitialDelay noDelay
    optimizeEmptyRequests http.setMaxIdleHTTPParsers --http-parser
  `),
  // For clients.
  ...list('http.setGlobalProxyFromEnv net.setDefaultAutoSelectFamily net.setDefaultAutoSelectFamilyAttemptTimeout'),
]

/**
 * Properties, most of which an option sets, and the values for which a server steps aside.
 * @type {Record<string, (value: any) => unknown>}
 */
const PROPERTIES_LEFT = {
  blockList: Boolean,
  insecureHTTPParser: Boolean,
  httpValidation: (value) => value !== undefined && value !== 'strict',
}

const FLAGS_LEFT = ['--insecure-http-parser']

/** @param {string} flag */
function hasFlag(flag) {
  const given = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(/[\s"]+/)]
  return given.some((each) => each.split('=')[0].replaceAll('_', '-') === flag)
}

/**
 * Calls `check` with the property's value, now and before each change. If it throws, the value stays.
 * @param {EngineServer} server
 * @param {string} name
 * @param {(value: any) => void} check
 */
function watch(server, name, check) {
  let value = server[name]
  check(value)
  Object.defineProperty(server, name, {
    configurable: true,
    enumerable: Object.hasOwn(server, name),
    get: () => value,
    set(next) {
      check(next)
      value = next
    },
  })
}

/**
 * Has the server step aside for these properties, now or when they are set.
 * @param {EngineServer} server
 * @param {typeof PROPERTIES_LEFT} properties
 */
function watchProperties(server, properties) {
  for (const [name, isLeft] of Object.entries(properties)) {
    watch(server, name, (value) => isLeft(value) && stepAside(server, `The engine has no "${name}"`))
  }
}

/**
 * For the settings that every server has.
 * @param {EngineServer} server
 */
function watchSettings(server) {
  watchProperties(server, PROPERTIES_LEFT)
  const [flag] = FLAGS_LEFT
  if (server.insecureHTTPParser === undefined && hasFlag(flag)) stepAside(server, `The engine has no ${flag}`)
}

const CLASSED = [...HONOURED, ...HARMLESS, ...Object.keys(PROPERTIES_LEFT), ...FLAGS_LEFT]

module.exports = { CLASSED, watchSettings, watchProperties, watch, hasFlag, list }

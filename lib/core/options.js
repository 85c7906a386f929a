'use strict'
// The engine's options, which every entry point takes: their defaults, and what each accepts.
// The front ends check their own options with the same rules.

const { availableParallelism } = require('node:os')
const { inspect } = require('node:util')
const { sharesPortsByDefault } = require('./server/cluster')
const { brokerRule } = require('./broker/broker')
const { COMPRESSION_RULES } = require('./content/compression')
const { codedError } = require('./errors')
const { MAX_IO_THREADS } = require('./exchange/records')
const { trustProxyRule } = require('./exchange/proxy-trust')
const { preset } = require('./preset')

const MAX_INT32 = 2 ** 31 - 1

/**
 * @typedef {{ expects: string, accepts: (value: unknown) => boolean }} Rule
 *
 * @typedef {object} Settings the engine's options, checked and with their defaults
 * @property {number} threads
 * @property {number} ioThreads
 * @property {boolean} inlineIo
 * @property {string | URL} [entry]
 * @property {number} [startupTimeout]
 * @property {boolean} reusePort
 * @property {import('./exchange/proxy-trust').TrustProxy} trustProxy
 * @property {import('./exchange/proxy-trust').TrustProxy} [proxyProtocol]
 * @property {import('../../types/engine').EngineOptions['compression']} [compression]
 * @property {import('../../types/engine').EngineOptions['cache']} [cache]
 * @property {number} bodyLimit
 * @property {number} maxHeaderSize
 * @property {number} maxHeadersCount
 * @property {number} headersTimeout
 * @property {number} keepAliveTimeout
 * @property {number} stallTimeout
 * @property {number} handlerTimeout
 * @property {number} maxConnections
 * @property {number} maxPendingRequests
 * @property {import('../../types/tls').TlsOptions} [tls]
 * @property {boolean | 'cleartext'} [http2]
 * @property {boolean} [http3]
 * @property {import('./broker/broker').Broker} [broker]
 * @property {import('../../types/engine').MonitorOptions | false} [monitor]
 */

/**
 * @param {number} least
 * @param {number} most
 * @returns {Rule}
 */
const integer = (least, most) => ({
  expects: `an integer from ${least} to ${most}`,
  accepts: (value) => typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most,
})

/** @type {Rule} */
const boolean = { expects: 'true or false', accepts: (value) => typeof value === 'boolean' }

/**
 * @param {...unknown} choices
 * @returns {Rule}
 */
const oneOf = (...choices) => ({
  expects: choices.map((choice) => inspect(choice)).join(' or '),
  accepts: (value) => choices.includes(value),
})

/**
 * @param {...Rule} rules
 * @returns {Rule}
 */
const either = (...rules) => ({
  expects: rules.map((rule) => rule.expects).join(', or '),
  accepts: (value) => rules.some((rule) => rule.accepts(value)),
})

/**
 * An object of options, which are checked in turn.
 * @param {Record<string, Rule>} rules
 * @param {string} prefix
 * @returns {Rule}
 */
const nested = (rules, prefix) => ({
  expects: `{ ${Object.keys(rules).join(', ')} }`,
  accepts(value) {
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value)
    if (isObject) checkOptions(value, rules, prefix)
    return isObject
  },
})

/** @type {Rule} */
const text = { expects: 'a string', accepts: (value) => typeof value === 'string' }

/** @type {Rule} */
const callable = { expects: 'a function', accepts: (value) => typeof value === 'function' }

/** @type {Rule} */
const location = {
  expects: 'a path or a file URL',
  accepts: (value) => value instanceof URL || (typeof value === 'string' && value !== '' && !value.includes('\0')),
}

/** @type {Rule} */
const logger = {
  expects: 'an object with an error method',
  accepts: (value) => typeof Object(value).error === 'function',
}

/** In milliseconds, up to the longest that a timer takes. */
const duration = integer(0, MAX_INT32)
const closeTimeout = either(duration, oneOf(Infinity))

const monitorNames = nested({ port: integer(0, 65535), host: text, stallTimeout: duration }, 'monitor.')

/** @type {Rule} */
const monitor = {
  expects: `${monitorNames.expects} with a port`,
  accepts: (value) => monitorNames.accepts(value) && Object(value).port !== undefined,
}

/** @type {Record<string, Rule>} */
const ENGINE_RULES = {
  threads: either(integer(1, 256), oneOf('auto')),
  ioThreads: integer(1, MAX_IO_THREADS),
  inlineIo: boolean,
  entry: location,
  startupTimeout: integer(1, MAX_INT32),
  reusePort: boolean,
  trustProxy: trustProxyRule,
  proxyProtocol: trustProxyRule,
  compression: either(boolean, nested(COMPRESSION_RULES, 'compression.')),
  cache: either(boolean, nested({ maxSize: integer(1, 2 ** 40), maxEntrySize: integer(1, MAX_INT32) }, 'cache.')),
  bodyLimit: integer(0, MAX_INT32),
  maxHeaderSize: integer(1, 16 * 1024 * 1024),
  // The http crate's header map holds no more.
  maxHeadersCount: integer(1, 24576),
  headersTimeout: duration,
  keepAliveTimeout: duration,
  stallTimeout: duration,
  handlerTimeout: duration,
  maxConnections: integer(1, MAX_INT32),
  maxPendingRequests: integer(1, MAX_INT32),
  tls: { expects: 'an object with a key and a certificate', accepts: (value) => Object(value) === value },
  http2: oneOf(true, false, 'cleartext'),
  http3: boolean,
  broker: brokerRule,
  monitor: either(monitor, oneOf(false)),
}

const DEFAULTS = {
  threads: 1,
  inlineIo: true,
  trustProxy: false,
  bodyLimit: 1024 * 1024,
  maxHeaderSize: 16 * 1024,
  maxHeadersCount: 1000,
  headersTimeout: 60_000,
  keepAliveTimeout: 72_000,
  stallTimeout: 60_000,
  handlerTimeout: 0,
  maxConnections: 100_000,
  maxPendingRequests: 16_384,
}

/** @param {string} message */
const invalidOption = (message) => codedError('UNODE_INVALID_OPTION', message, { type: TypeError })

/**
 * Throws for a name without a rule, or a value against its rule. `undefined` is always accepted.
 * @param {unknown} options
 * @param {Record<string, Rule>} rules
 * @param {string} [prefix] goes before each name in a message, as in `tls.`
 */
function checkOptions(options, rules, prefix = '') {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalidOption(`Options must be an object, not ${inspect(options)}`)
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw invalidOption(`Unknown option "${prefix}${name}". The options are: ${Object.keys(rules).join(', ')}`)
    }
    if (value !== undefined && !rules[name].accepts(value)) {
      throw invalidOption(
        `The option "${prefix}${name}" must be ${rules[name].expects}, not ${inspect(value, { depth: 0 })}`,
      )
    }
  }
}

/**
 * The engine's options among others, for an entry point that ignores names it does not know.
 * @param {object} options
 */
const pickEngineOptions = (options) =>
  Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(ENGINE_RULES, name)))

/**
 * @param {object} options
 * @param {{ rules?: Record<string, Rule>, defaults?: Partial<Settings>, stated?: Partial<Settings> }} [front] an entry
 *   point's own. `stated` is what the program gave under the entry point's names, and so wins over the preload's flags
 * @returns {Settings}
 */
function resolveSettings(options, { rules, defaults, stated } = {}) {
  checkOptions(options, { ...ENGINE_RULES, ...rules })
  const given = Object.fromEntries(
    Object.entries(pickEngineOptions(options)).filter(([, value]) => value !== undefined),
  )
  const settings = { ...DEFAULTS, reusePort: sharesPortsByDefault(), ...defaults, ...preset, ...stated, ...given }
  if (String(settings.threads) === 'auto') settings.threads = Math.min(availableParallelism(), 256)
  // The flag is for those of the process's servers that have TLS.
  if (!settings.tls && given.http3 === undefined) delete settings.http3
  return { ioThreads: settings.threads, ...settings }
}

module.exports = {
  ENGINE_RULES,
  resolveSettings,
  pickEngineOptions,
  checkOptions,
  invalidOption,
  integer,
  boolean,
  oneOf,
  either,
  text,
  callable,
  location,
  logger,
  duration,
  closeTimeout,
  MAX_INT32,
}

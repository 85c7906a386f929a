'use strict'
// The options of `serve`: uws-server's names and defaults, @hono/node-server's other names for some,
// and the engine's own. Unknown names are ignored, as both of those ignore them.

const { boolean, checkOptions, closeTimeout, either, integer, invalidOption, logger } = require('../core/options')
const { oneOf, pickEngineOptions, resolveSettings, text } = require('../core/options')
const { isCatchableSignal } = require('../core/server/shutdown')
const { tlsFromUws } = require('../core/tls/options')

/** @typedef {import('../core/options').Rule} Rule */

/** uws-server buffers a body of any size, so this is only there to keep the process alive. */
const DEFAULT_BODY_LIMIT = 128 * 1024 * 1024

/** @type {Rule} */
const hook = {
  expects: 'a function or a promise',
  accepts: (value) => typeof value === 'function' || typeof Object(value).then === 'function',
}

/**
 * @param {Rule} rule
 * @returns {Rule}
 */
const oneOrList = (rule) => ({
  expects: `${rule.expects}, or a list of them`,
  accepts: (value) => [value].flat().every(rule.accepts),
})

/** @type {Record<string, Rule>} */
const RULES = {
  bind: text,
  hostname: text,
  port: integer(0, 65535),
  defaultHost: text,
  ssl: boolean,
  globals: boolean,
  overrideGlobalObjects: boolean,
  showError: boolean,
  showStack: boolean,
  log: logger,
  timeout: closeTimeout,
  listen: boolean,
  signals: either(oneOrList({ expects: "a signal's name", accepts: isCatchableSignal }), oneOf(false)),
  exitOnSignal: boolean,
  handleUncaught: boolean,
  exitOnUncaught: boolean,
  shutdown: oneOrList(hook),
}

/**
 * Checks the options that have a rule, and gives them without those that are null or undefined.
 * @param {object} options
 * @param {Record<string, Rule>} rules
 * @returns {Record<string, any>}
 */
function pickChecked(options, rules) {
  const known = Object.entries(options).filter(([name, value]) => Object.hasOwn(rules, name) && value != null)
  const picked = Object.fromEntries(known)
  checkOptions(picked, rules)
  return picked
}

/**
 * @param {any} handler
 * @returns {(request: unknown, env: object) => any}
 */
function toHandler(handler) {
  if (typeof handler === 'function') return handler
  if (typeof handler?.fetch === 'function') return (request, env) => handler.fetch(request, env)
  throw invalidOption('The option "fetch" must be a function, or an object with a fetch method')
}

const notFound = () => new Response('Not Found', { status: 404 })

/** @param {any} given */
function asOptions(given) {
  if (typeof given !== 'object' || given === null) throw invalidOption('serve() needs options, with a fetch function')
  // An app in place of options: its other members, such as `listen`, are not options.
  if (typeof given.fetch === 'function' && typeof given.use === 'function') return { fetch: given }
  // As it comes from the environment.
  return typeof given.port === 'string' && /^\d+$/.test(given.port)
    ? { ...given, fetch: given.fetch, port: Number(given.port) }
    : given
}

/**
 * Those that the engine lacks, and that change neither who is let in nor what is sent.
 * @param {Record<string, any> | undefined} options those of node:https
 */
function harmlessIn(options) {
  // The hint counts only beside `pskCallback`, and the engine for a certificate only in a client.
  const names = ['enableTrace', 'pskIdentityHint', 'clientCertEngine']
  if (!options?.requestCert) names.push('allowPartialTrustChain')
  return names.filter((name) => options?.[name])
}

/** @param {Record<string, any>} given the options of node:https */
function tlsFromServerOptions(given) {
  const options = { ...given }
  for (const name of harmlessIn(given)) delete options[name]
  const { obstacleIn, tlsFromNode } = require('../core/tls/from-node')
  const obstacle = obstacleIn(options)
  if (obstacle) throw invalidOption(`${obstacle}, so "serverOptions" cannot be honoured`)
  return tlsFromNode(options)
}

/**
 * As in uws-server, the keys under `server` count only with `ssl` or `http3`.
 * @param {Record<string, any>} options
 */
function tlsOf({ tls, ssl, http3, server, app, serverOptions }) {
  if (serverOptions?.blockList)
    throw invalidOption('The engine has no "blockList", so "serverOptions" cannot be honoured')
  if (tls != null) return tls
  if (serverOptions?.key || serverOptions?.pfx || serverOptions?.SNICallback) return tlsFromServerOptions(serverOptions)
  if (!ssl && !http3) return undefined
  const mapped = tlsFromUws(server ?? app ?? undefined)
  if (mapped !== undefined) return mapped
  throw invalidOption(
    `The option "${ssl ? 'ssl' : 'http3'}" needs server.key_file_name and server.cert_file_name, or tls`,
  )
}

/** @param {unknown} given */
function resolveConfig(given) {
  const options = asOptions(given)
  const own = pickChecked(options, RULES)
  /** @type {Pick<Console, 'error'> & Partial<Pick<Console, 'info' | 'warn'>>} */
  const log = own.log ?? console
  const unused = ['uws', 'createServer'].filter((name) => options[name] != null)
  // With a server of its own, a program may have had no handler. Its routes are gone, as the warning says.
  const handler = options.fetch === undefined && unused.length > 0 ? notFound : toHandler(options.fetch)
  const engine = { ...pickEngineOptions(options), tls: tlsOf(options) }
  return {
    // An object such as `export default { port, fetch() {…} }` may use `this`.
    fetch: handler.bind(given),
    settings: resolveSettings(engine, { defaults: { bodyLimit: DEFAULT_BODY_LIMIT } }),
    endpoint: { host: own.bind ?? own.hostname, port: own.port ?? 0 },
    /** @type {string | undefined} */
    defaultHost: own.defaultHost,
    globals: Boolean(own.globals ?? own.overrideGlobalObjects ?? true),
    showError: Boolean(own.showError ?? process.env.NODE_ENV !== 'production'),
    showStack: own.showStack === true,
    timeout: Number(own.timeout ?? 10_000),
    listen: own.listen !== false,
    /** @type {string[]} */
    signals: [own.signals ?? ['SIGINT', 'SIGTERM']].flat().filter(Boolean),
    exitOnSignal: own.exitOnSignal !== false,
    handleUncaught: own.handleUncaught !== false,
    exitOnUncaught: own.exitOnUncaught !== false,
    /** @type {unknown[]} */
    hooks: [own.shutdown ?? []].flat(),
    unused: [...unused, ...harmlessIn(options.serverOptions).map((name) => `serverOptions.${name}`)],
    log,
    /** @param {unknown} error */
    report(error) {
      try {
        log.error(error)
      } catch (failure) {
        console.error(error, failure)
      }
    },
  }
}

/** @typedef {ReturnType<typeof resolveConfig>} Config */

module.exports = { resolveConfig, pickChecked, hook }

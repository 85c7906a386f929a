'use strict'
// Keeps the engine's TLS in step with an https.Server, or has the server step aside.
//
// Node's own context is kept up to date as well, so that Node can take over at any moment.

const { messageOf } = require('../core/errors')
const { differenceIn, sharedOptions, ticketKeyOf, tuningOf } = require('../core/tls/from-node')
const { kNode, laidOver } = require('../core/tls/options')
const { optionsBehind } = require('../core/tls/secure-contexts')
const { TLS_EVENTS_LEFT, TLS_PROPERTIES_LEFT, watch, watchProperties } = require('./node-settings')
const { attachEngine, kState } = require('./server')
const { needsEngine, reasonLeft, requireEngine, stepAside } = require('./step-aside')

const NODE_HANDSHAKE_TIMEOUT = 120_000
const ENGINE_ONLY = ['keyFile', 'certFile', 'caFile', 'crlFile', 'sni']
/** `setSecureContext()` does not change these in Node. */
const FIXED = { ALPNCallback: undefined, SNICallback: undefined }

/**
 * Node keeps them as they are sent, each name after its length.
 * @param {Buffer | undefined} wire
 */
function protocolsIn(wire = Buffer.alloc(0)) {
  const names = []
  for (let at = 0; at < wire.length; at += wire[at] + 1) names.push(wire.toString('latin1', at + 1, at + 1 + wire[at]))
  return names
}

class SecureState {
  #server
  #node
  /** All that the constructor and `setSecureContext()` were given. */
  #options
  /** From `addContext()`, the latest first. @type {import('../core/tls/options').NamedContext[]} */
  #contexts = []
  /** @type {import('../core/tls/offer').Tuning} */
  #tuning

  /**
   * @param {import('./server').EngineServer} server which Node has constructed
   * @param {Record<string, any>} options
   * @param {import('node:https').Server} node the prototype of Node's class
   */
  constructor(server, options, node) {
    const { engine } = options
    this.#server = server
    this.#node = node
    this.#options = { ...options }
    this.#tuning = tuningOf(options)
    this.#review(options, options)
    const protocols = protocolsIn(server.ALPNProtocols)
    const foreign = protocols.find((name) => !['h2', 'http/1.1', 'http/1.0'].includes(name))
    if (foreign) stepAside(server, `The engine does not speak "${foreign}" of "ALPNProtocols"`)

    const http2 = options.ALPNProtocols && !protocols.includes('h2') ? false : undefined
    const own = this.#isLeft ? {} : { ...sharedOptions(options), ...engine?.tls }
    const extras = { ...this.#extras(), followsNode: !engine?.tls }
    extras.tuning = { ...extras.tuning, ...engine?.tls?.[kNode]?.tuning }
    this.#tuning = extras.tuning
    const tls = { handshakeTimeout: NODE_HANDSHAKE_TIMEOUT, ...own, [kNode]: extras }
    attachEngine(server, { ...options, engine: { http2, ...engine, tls } })
    this.#watch()
  }

  get #isLeft() {
    return reasonLeft(this.#server) !== null
  }

  #extras() {
    const ticketKey = ticketKeyOf({ ...this.#options, ticketKeys: this.#node.getTicketKeys.call(this.#server) })
    return { tuning: this.#tuning, ticketKey, contexts: this.#contexts }
  }

  /**
   * @param {Record<string, any>} options
   * @param {Record<string, any>} changes those of them that are new
   */
  #review(options, changes) {
    for (const name of ENGINE_ONLY) if (changes[name]) requireEngine(this.#server, `"${name}"`)
    const difference = differenceIn(options)
    if (difference) stepAside(this.#server, difference)
  }

  #watch() {
    const server = this.#server
    const { ALPNProtocols } = server
    watchProperties(server, { ...TLS_PROPERTIES_LEFT, ALPNProtocols: (value) => value !== ALPNProtocols })
    for (const name of ['requestCert', 'rejectUnauthorized']) {
      watch(server, name, (value) => value === server[name] || this.#renew({ [name]: Boolean(value) }))
    }
    server.on('newListener', (event) => {
      if (TLS_EVENTS_LEFT.includes(event)) stepAside(server, `The engine has no event "${event}"`)
    })
  }

  /**
   * Node has accepted these settings, so whatever the engine objects to, Node can serve.
   * @param {import('../../types/tls').TlsOptions} [changes]
   */
  #renew(changes) {
    if (this.#isLeft) return
    try {
      this.#server[kState].engine.setSecureContext({ ...changes, [kNode]: this.#extras() })
    } catch (error) {
      if (needsEngine(this.#server)) throw error
      stepAside(this.#server, messageOf(error))
    }
  }

  /** A server that needs the engine learns of bad material from `listen` itself. */
  beforeListen() {
    if (!needsEngine(this.#server)) this.#renew()
  }

  /** @param {Record<string, any>} changes */
  setSecureContext(changes) {
    const options = laidOver(this.#options, { ...changes, ...FIXED })
    this.#review(options, changes)
    // First, so that what Node refuses changes nothing. With files it may have only half of a pair.
    const hasFiles = options.keyFile || options.certFile
    this.#node.setSecureContext.call(this.#server, hasFiles ? { ...options, key: undefined, cert: undefined } : options)
    const before = /** @type {const} */ ([this.#options, this.#tuning])
    this.#options = options
    const { minVersion, maxVersion } = changes
    this.#tuning = tuningOf({
      ...options,
      ciphers: options.ciphers || this.#options.engine?.tls?.[kNode]?.tuning.ciphers,
    })
    // They are laid over those of `engine.tls`.
    const versions = Object.entries({ minVersion, maxVersion }).filter(([, name]) => /^TLSv1\.[23]$/.test(name))
    try {
      this.#renew({ ...sharedOptions(changes), ...(options.engine?.tls && Object.fromEntries(versions)) })
    } catch (error) {
      ;[this.#options, this.#tuning] = before
      throw error
    }
  }

  /** @param {Buffer} keys */
  setTicketKeys(keys) {
    this.#node.setTicketKeys.call(this.#server, keys)
    const { engine } = this.#server[kState]
    if (engine.address) this.#renew()
    else Object.assign(engine.settings.tls[kNode], this.#extras())
  }

  /**
   * @param {string} name
   * @param {object} context
   */
  addContext(name, context) {
    const server = this.#server
    this.#node.addContext.call(server, name, context)
    // Node's own callback is all that looks at these contexts.
    if (this.#options.SNICallback) return
    const options = optionsBehind(context ?? {})
    if (!options) return stepAside(server, `The context for "${name}" was made before unode-rs/https was loaded`)
    this.#contexts.unshift([name, { ...options }])
    try {
      // Until then, many names are loaded once and not at each call.
      if (server[kState].engine.address) this.#renew()
    } catch (error) {
      this.#contexts.shift()
      throw error
    }
  }
}

module.exports = { SecureState }

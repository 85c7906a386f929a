'use strict'
// The options behind a context from `tls.createSecureContext()`. A context never gives up its key,
// so the options are noted as it is made. One from before `noteContexts()` stays unknown.

const { syncBuiltinESMExports } = require('node:module')
const tls = require('node:tls')

/** Shared with other copies of this module, since node:tls is wrapped once. */
const kNoted = Symbol.for('unode-rs.secure-contexts')

/** @returns {WeakMap<object, tls.SecureContextOptions>} by the native context, which Node takes too */
function noteContexts() {
  const patched = /** @type {any} */ (tls)
  if (patched[kNoted]) return patched[kNoted]
  const noted = new WeakMap()
  const create = tls.createSecureContext
  patched.createSecureContext = function createSecureContext(/** @type {any} */ options) {
    const context = create(options)
    noted.set(context.context, { ...options })
    return context
  }
  Object.defineProperty(tls, kNoted, { value: noted })
  syncBuiltinESMExports()
  return noted
}

/**
 * @param {any} given a context, or options for one
 * @returns {Record<string, any> | undefined} the same object for the same context, and nothing for an unknown one
 */
function optionsBehind(given) {
  const native = given.context ?? given
  if (!isContext(given)) return given
  const options = noteContexts().get(native)
  // It may have been made empty, and then filled through its own methods.
  return options && !options.cert && !options.pfx && native.getCertificate?.() ? undefined : options
}

/** @param {any} given */
const isContext = (given) => typeof (given.context ?? given).setKey === 'function'

module.exports = { noteContexts, optionsBehind, isContext }

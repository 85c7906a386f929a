'use strict'
// The argument of `express()`: our `engine`, and the names that ultimate-express takes.

const { checkOptions, invalidOption, resolveSettings } = require('../core/options')
const { checkTransports, tlsFromUws } = require('../core/tls/options')

/** @type {import('../core/options').Rule} */
const OBJECT = { expects: 'an object', accepts: (value) => typeof value === 'object' && value !== null }

let hasPointedToThreads = false

/** In ultimate-express, `threads` counts file readers. Taking it for ours would run the program several times. */
function pointToThreads() {
  if (hasPointedToThreads) return
  hasPointedToThreads = true
  process.emitWarning(
    'express({ threads }) does nothing: files are read off the JavaScript thread anyway. ' +
      'To serve from several threads, use express({ engine: { threads } }).',
    { code: 'UNODE_THREADS_IGNORED' },
  )
}

function headerSizeFromEnvironment() {
  const text = process.env.UWS_HTTP_MAX_HEADERS_SIZE
  if (!text) return {}
  if (!/^[1-9]\d*$/.test(text)) {
    throw invalidOption(`UWS_HTTP_MAX_HEADERS_SIZE must be a number of bytes, not ${JSON.stringify(text)}`)
  }
  return { maxHeaderSize: Number(text) }
}

/**
 * @param {{ uwsOptions?: object, http3?: unknown }} options
 */
function transportsFrom({ uwsOptions, http3 }) {
  const tls = tlsFromUws(uwsOptions ?? undefined)
  return { ...(tls && { tls }), ...(http3 ? { http3: true } : {}) }
}

/**
 * The engine's options. Mistakes throw here, where the caller made them.
 * @param {any} given
 */
function engineOptionsFrom(given) {
  const options = typeof given === 'object' && given !== null ? given : {}
  if (options.threads !== undefined) pointToThreads()
  if (options.uwsApp !== undefined)
    throw invalidOption('The option "uwsApp" cannot be used: there is no uWebSockets.js')
  checkOptions({ engine: options.engine }, { engine: OBJECT })
  const engine = { ...headerSizeFromEnvironment(), ...transportsFrom(options), ...options.engine }
  checkTransports(resolveSettings(engine))
  return engine
}

module.exports = { engineOptionsFrom }

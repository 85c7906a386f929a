'use strict'
// The argument of `express()`: our `engine`, and the names that ultimate-express takes.

const { invalidOption, resolveSettings } = require('../core/options')

let hasPointedToThreads = false

/** There, `threads` counts file readers. Taking it for ours would run the program several times. */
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
 * The options for `createServer`. Mistakes throw here, where the caller made them.
 * @param {any} options
 */
function serverOptionsFrom(options) {
  const {
    engine = {},
    threads,
    uwsApp,
  } = typeof options === 'object' && options !== null ? options : /** @type {any} */ ({})
  if (threads !== undefined) pointToThreads()
  if (uwsApp !== undefined) throw invalidOption('The option "uwsApp" cannot be used: there is no uWebSockets.js here')
  resolveSettings(engine)
  return { engine: { ...headerSizeFromEnvironment(), ...engine } }
}

module.exports = { serverOptionsFrom }

'use strict'
// Uncaught exceptions and unhandled rejections. The servers of a thread share one pair of listeners,
// so an error is logged once, and no server exits while another still drains.

const { codedError } = require('../core/errors')
const { describe } = require('./dispatcher')

/**
 * @typedef {object} Guarded
 * @property {import('./options').Config} config
 * @property {() => Promise<unknown>} close
 */

/** @type {Set<Guarded>} */
const guarded = new Set()
let isExiting = false

/**
 * @param {string} what
 * @param {unknown} cause
 */
async function handle(what, cause) {
  const servers = [...guarded]
  const error = codedError('UNODE_UNCAUGHT', `${what}: ${describe(cause)}`, { cause })
  for (const config of new Map(servers.map(({ config }) => [config.log, config])).values()) config.report(error)
  if (isExiting || !servers.some(({ config }) => config.exitOnUncaught)) return
  isExiting = true
  // A signal's shutdown may be under way, and get to exit first.
  process.exitCode = 1
  await Promise.all(servers.map((server) => server.close()))
  process.exit(1)
}

/** @param {unknown} error */
const onException = (error) => handle('Uncaught exception', error)
/** @param {unknown} reason */
const onRejection = (reason) => handle('Unhandled rejection', reason)

/** @param {Guarded} server */
function guard(server) {
  if (guarded.size === 0) process.on('uncaughtException', onException).on('unhandledRejection', onRejection)
  guarded.add(server)
}

/** @param {Guarded} server */
function release(server) {
  if (!guarded.delete(server) || guarded.size > 0) return
  process.off('uncaughtException', onException).off('unhandledRejection', onRejection)
}

module.exports = { guard, release }

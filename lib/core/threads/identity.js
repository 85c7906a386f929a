'use strict'
// Which thread this is, and how a server finds its counterpart on another.
//
// Every thread numbers its servers in the order of their creation. Those with several threads are
// counted apart, for each entry file, so that a server which only the main thread makes shifts none of them.

const path = require('node:path')
const { fileURLToPath } = require('node:url')
const { workerData } = require('node:worker_threads')

/**
 * @typedef {object} ServerIdentity
 * @property {string} key the same for a server and its counterparts
 * @property {number} rank
 * @property {string | undefined} entry what its workers run; undefined if it has none, or there is no such file
 *
 * @typedef {object} ServerInfo what the main thread tells its workers of one server
 * @property {import('../server/endpoint').Address} address
 * @property {boolean} isOpen
 * @property {number} id the engine's number for it
 * @property {import('../broker/link').Instance} [instance] if it has a broker
 * @property {number} threads
 * @property {string[]} routes
 *
 * @typedef {object} WorkerSetup what a worker starts with
 * @property {string} home tells this copy of the package from any other
 * @property {number} number from 1
 * @property {string} entry
 * @property {boolean} isMainScript
 * @property {string[]} argv
 * @property {Map<string, ServerInfo>} serverInfos
 * @property {import('node:worker_threads').MessagePort} port
 *
 * @typedef {{ type: 'info', key: string, info: ServerInfo }
 *   | { type: 'close', key: string, timeout: number, isShutdown: boolean }} ToWorker
 * @typedef {{ type: 'joined', key: string }
 *   | { type: 'differs', key: string, difference: string }
 *   | { type: 'close', key: string, timeout: number, isShutdown: boolean }
 *   | { type: 'closed', key: string, succeeded: boolean }} ToPrimary
 */

/** @type {WorkerSetup | undefined} */
const workerSetup = workerData?.unode?.home === __dirname ? workerData.unode : undefined
/** False only in the workers that this package starts. */
const isPrimary = workerSetup === undefined

/** Servers made so far, by entry file; under '', those with one thread. @type {Map<string, number>} */
const counts = new Map()

/** @param {string | URL} file */
function locate(file) {
  try {
    return require.resolve(file instanceof URL || file.startsWith('file:') ? fileURLToPath(file) : path.resolve(file))
  } catch {
    return undefined
  }
}

function mainScript() {
  if (workerSetup) return workerSetup.entry
  // After `node -e`, argv[1] is only the first argument.
  const isEvaluated = process.execArgv.some((flag) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(flag))
  if (isEvaluated || !process.argv[1]) return undefined
  // PM2 starts a wrapper of its own, which cannot run in a worker.
  const wrapped = /[\\/]ProcessContainer\w*\.js$/.test(process.argv[1]) ? process.env.pm_exec_path : undefined
  return locate(wrapped ?? process.argv[1])
}

/**
 * @param {string} entry
 * @param {number} rank
 */
const keyOf = (entry, rank) => `${entry}#${rank}`

/**
 * @param {{ threads: number, entry?: string | URL }} settings of a server that has just been made
 * @returns {ServerIdentity}
 */
function identify({ threads, entry: named }) {
  let entry
  if (threads > 1) entry = named === undefined ? mainScript() : locate(named)
  const rank = counts.get(entry ?? '') ?? 0
  counts.set(entry ?? '', rank + 1)
  return { key: keyOf(entry ?? '', rank), rank, entry }
}

/**
 * A program such as a test makes one server after another for the same file, which itself makes only one.
 * @param {string} entry has no workers left
 */
function resetCount(entry) {
  if (entry !== mainScript()) counts.delete(entry)
}

/** @param {string} entry */
const hasServersFor = (entry) => counts.has(entry)

module.exports = { workerSetup, isPrimary, mainScript, keyOf, identify, resetCount, hasServersFor }

'use strict'
// The workers of one listening server, on the main thread. Servers with the same entry file share
// workers, so that the file runs once on each thread.

const { clearTimeout, setTimeout } = require('node:timers')
const { codedError } = require('../errors')
const { LONGEST_TIMER } = require('../timers')
const { resetCount } = require('./identity')

/** How long a worker may take to finish closing, once the last connection has gone. */
const CLOSE_GRACE = 1000
/** A new worker is told of closed servers too, or its `listen` for them would never resolve. This bounds how many. */
const MAX_REMEMBERED = 256

/** @typedef {import('./supervisor').Supervisor} Supervisor */

/** @type {Map<string, import('./identity').ServerInfo>} */
const serverInfos = new Map()
/** @type {Set<Supervisor>} */
const supervisors = new Set()

/**
 * @param {import('./identity').ServerIdentity} identity
 * @param {import('./identity').ServerInfo} info
 */
function publish({ key, rank }, info) {
  if (info.isOpen || rank < MAX_REMEMBERED) serverInfos.set(key, info)
  else serverInfos.delete(key)
  for (const supervisor of supervisors) supervisor.post({ type: 'info', key, info })
}

/**
 * @param {string} entry
 * @param {number} number
 */
function supervisorFor(entry, number) {
  const known = [...supervisors].find((other) => other.entry === entry && other.number === number)
  const supervisor = known ?? new (require('./supervisor').Supervisor)(entry, number, serverInfos)
  supervisors.add(supervisor)
  return supervisor
}

/**
 * @param {number} threadId Node's number for it
 * @param {Error} reason
 */
function replaceWorker(threadId, reason) {
  for (const supervisor of supervisors) if (supervisor.threadId === threadId) supervisor.stop(reason)
}

/**
 * Each worker repeats what the main thread did before `listen`, and perhaps all on one core.
 * @param {number} threads
 */
const defaultStartupTimeout = (threads) => 10_000 + threads * Math.min(Math.ceil(performance.now()), 30_000)

/**
 * @param {import('../options').Settings} settings
 * @param {import('./identity').ServerIdentity} identity
 */
function checkEntry({ threads, entry }, identity) {
  if (threads === 1 || identity.entry !== undefined) return
  const cause =
    entry === undefined ? 'this process has no main script: name one with `entry`' : `${entry} was not found`
  throw codedError('UNODE_NO_ENTRY', `threads: ${threads} needs an entry file for the workers to run, but ${cause}`)
}

/** A server with one thread has an empty group: other servers' workers need its address. */
class WorkerGroup {
  /** @type {Supervisor[]} */
  #members = []
  #identity
  #info

  /**
   * @param {import('./identity').ServerIdentity} identity
   * @param {import('./identity').ServerInfo} info
   */
  constructor(identity, info) {
    this.#identity = identity
    this.#info = info
    publish(identity, info)
  }

  /**
   * Resolves once every worker has joined.
   * @param {Omit<import('./supervisor').SupervisedServer, 'startupTimeout'>} server
   * @param {number} [startupTimeout]
   */
  async start(server, startupTimeout = defaultStartupTimeout(this.#info.threads)) {
    const supervised = { ...server, startupTimeout }
    const { key, entry = '' } = this.#identity
    this.#members = Array.from({ length: this.#info.threads - 1 }, (_, index) => supervisorFor(entry, index + 1))
    await Promise.all(this.#members.map((member) => member.attach(key, supervised)))
  }

  /**
   * Closes the server in every worker, and ends those that have no other. False if one of them failed.
   * @param {Promise<void>} drained
   * @param {number} timeout
   * @param {boolean} isShutdown the workers then run their hooks, for which they get `timeout` again
   * @param {boolean} hasHooks the same, for hooks that run at every close
   */
  async close(drained, timeout, isShutdown, hasHooks) {
    const { key, entry } = this.#identity
    publish(this.#identity, { ...this.#info, isOpen: false, routes: [] })
    if (entry === undefined) return drained.then(() => true)
    const closed = Promise.all(this.#members.map((member) => member.close(key, timeout, isShutdown)))
    await drained
    /** @type {NodeJS.Timeout | undefined} */
    let timer
    /** @type {Promise<boolean[]>} */
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, Math.min(CLOSE_GRACE + (isShutdown || hasHooks ? timeout : 0), LONGEST_TIMER), [
        false,
      ])
    })
    const outcomes = await Promise.race([closed, late])
    clearTimeout(timer)

    const ended = this.#members.map((member) => member.detach(key))
    for (const member of this.#members) if (member.isIdle) supervisors.delete(member)
    if (![...supervisors].some((other) => other.entry === entry)) resetCount(entry)
    await Promise.all(ended)
    return !outcomes.includes(false)
  }
}

module.exports = { WorkerGroup, checkEntry, replaceWorker }

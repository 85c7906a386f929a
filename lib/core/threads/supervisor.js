'use strict'
// One worker thread, seen from the main one: starting it, replacing it when it dies, and ending it.
// It serves every server of its entry file that has enough threads to need it.

const { clearTimeout, setTimeout } = require('node:timers')
const { MessageChannel, Worker, receiveMessageOnPort } = require('node:worker_threads')
const { codedError, messageOf } = require('../errors')
const { countWorkerRestart } = require('../monitor')
const { mainScript } = require('./identity')

/** A worker that has lived this long is not one that keeps dying. */
const STABLE_AFTER = 5000
const PROMPT_RESTARTS = 3
const FIRST_BACK_OFF = 100
const LONGEST_BACK_OFF = 10_000
/** How long a worker that has no server left may go on with work of its own. */
const EXIT_GRACE = 1000

/**
 * @typedef {object} SupervisedServer what a supervisor needs of a server
 * @property {number} startupTimeout
 * @property {(error: unknown) => void} report
 * @property {(timeout: number, isShutdown: boolean) => void} close a worker has asked for it
 *
 * @typedef {object} Membership the state of this worker in one server
 * @property {SupervisedServer} server
 * @property {((failure?: Error) => void) | null} onStart until the worker has first joined
 * @property {((succeeded: boolean) => void) | null} onClosed once the server is closing
 * @property {NodeJS.Timeout} [deadline] for joining
 */

class Supervisor {
  /** @type {Map<string, Membership>} */
  #memberships = new Map()
  /** @type {{ worker: Worker, port: import('node:worker_threads').MessagePort, failure?: Error } | null} */
  #thread = null
  #deaths = 0
  #joinedAt = Infinity
  /** @type {NodeJS.Timeout | undefined} */
  #restart
  #serverInfos

  /**
   * @param {string} entry
   * @param {number} number
   * @param {Map<string, import('./identity').ServerInfo>} serverInfos kept up to date by the caller
   */
  constructor(entry, number, serverInfos) {
    this.entry = entry
    this.number = number
    this.#serverInfos = serverInfos
  }

  get isIdle() {
    return this.#memberships.size === 0
  }

  /** @param {import('./identity').ToWorker} message */
  post(message) {
    this.#thread?.port.postMessage(message)
  }

  /**
   * Resolves once the worker has joined the server.
   * @param {string} key
   * @param {SupervisedServer} server
   * @returns {Promise<void>}
   */
  attach(key, server) {
    return new Promise((resolve, reject) => {
      /** @type {Membership} */
      const membership = { server, onStart: (failure) => (failure ? reject(failure) : resolve()), onClosed: null }
      this.#memberships.set(key, membership)
      if (this.#thread) this.#expectJoin(membership)
      else this.#spawn()
    })
  }

  /**
   * Has the worker close its side of the server. Resolves to false if that failed.
   * @param {string} key
   * @param {number} timeout
   * @param {boolean} isShutdown
   * @returns {Promise<boolean>}
   */
  close(key, timeout, isShutdown) {
    return new Promise((resolve) => {
      const membership = /** @type {Membership} */ (this.#memberships.get(key))
      clearTimeout(membership.deadline)
      membership.onClosed = resolve
      this.post({ type: 'close', key, timeout, isShutdown })
      if (!this.#thread || membership.onStart) resolve(true)
    })
  }

  /**
   * After its last server, the worker has ended by the time this resolves.
   * @param {string} key
   */
  async detach(key) {
    clearTimeout(this.#memberships.get(key)?.deadline)
    this.#memberships.delete(key)
    if (!this.isIdle) return
    clearTimeout(this.#restart)
    const worker = this.#thread?.worker
    if (!worker) return
    const deadline = setTimeout(() => worker.terminate(), EXIT_GRACE)
    await new Promise((resolve) => worker.once('exit', resolve))
    clearTimeout(deadline)
  }

  #spawn() {
    clearTimeout(this.#restart)
    this.#joinedAt = Infinity
    const { entry, number } = this
    const { port1: port, port2 } = new MessageChannel()
    const isMainScript = entry === mainScript()
    const argv = [process.argv[0], isMainScript ? process.argv[1] : entry, ...process.argv.slice(2)]
    /** @type {import('./identity').WorkerSetup} */
    const unode = { home: __dirname, number, entry, isMainScript, argv, serverInfos: this.#serverInfos, port: port2 }
    try {
      const worker = new Worker(require.resolve('./worker-main'), { workerData: { unode }, transferList: [port2] })
      this.#thread = { worker, port }
    } catch (error) {
      port.close()
      return this.#handleExit(`could not be started: ${messageOf(error)}`, error, false)
    }
    const thread = this.#thread
    /** @type {[unknown] | []} */
    let thrown = []
    thread.worker.on('error', (error) => {
      thrown = [error]
    })
    thread.worker.on('exit', (code) => {
      for (let last = receiveMessageOnPort(port); last; last = receiveMessageOnPort(port)) this.#receive(last.message)
      port.close()
      this.#thread = null
      if (thread.failure) this.#handleExit(`was stopped: ${thread.failure.message}`, thread.failure, false)
      else if (thrown.length > 0) this.#handleExit(`failed: ${messageOf(thrown[0])}`, thrown[0], false)
      else this.#handleExit(`exited with code ${code}`, undefined, code === 0)
    })
    port.on('message', (message) => this.#receive(message))
    // The servers keep the process alive, or do not.
    port.unref()
    thread.worker.unref()
    for (const membership of this.#memberships.values()) if (!membership.onClosed) this.#expectJoin(membership)
  }

  /** @param {Membership} membership */
  #expectJoin(membership) {
    const { startupTimeout } = membership.server
    membership.deadline = setTimeout(() => {
      this.#refuse(
        membership,
        this.#error('UNODE_WORKER_NOT_LISTENING', `did not call listen() in ${startupTimeout} ms`),
      )
    }, startupTimeout)
    if (!membership.onStart) membership.deadline.unref()
  }

  /** @param {import('./identity').ToPrimary} message */
  #receive(message) {
    const membership = this.#memberships.get(message.key)
    if (!membership) return
    switch (message.type) {
      case 'joined':
        clearTimeout(membership.deadline)
        this.#joinedAt = performance.now()
        membership.onStart?.()
        membership.onStart = null
        return
      case 'differs':
        return this.#refuse(membership, this.#error('UNODE_ROUTES_DIFFER', message.difference))
      case 'close':
        return membership.onClosed ? undefined : membership.server.close(message.timeout, message.isShutdown)
      case 'closed':
        return membership.onClosed?.(message.succeeded)
    }
  }

  /**
   * The worker will not join: that fails `listen`, or later counts as one more death.
   * @param {Membership} membership
   * @param {Error} failure
   */
  #refuse(membership, failure) {
    clearTimeout(membership.deadline)
    if (membership.onStart) return membership.onStart(failure)
    this.stop(failure)
  }

  get threadId() {
    return this.#thread?.worker.threadId
  }

  /**
   * Ends the worker, which is then logged and replaced like one that has died.
   * @param {Error} failure
   */
  stop(failure) {
    if (!this.#thread || this.#thread.failure) return
    this.#thread.failure = failure
    this.#thread.worker.terminate()
  }

  /**
   * @param {string} what
   * @param {unknown} cause
   * @param {boolean} isClean
   */
  #handleExit(what, cause, isClean) {
    const memberships = [...this.#memberships.values()]
    for (const { deadline, onStart, onClosed } of memberships) {
      clearTimeout(deadline)
      onClosed?.(isClean)
      if (isClean) onStart?.(this.#error('UNODE_WORKER_NOT_LISTENING', 'ended without calling listen()'))
      else onStart?.(this.#error('UNODE_WORKER_FAILED', what, cause))
    }
    const serving = memberships.find((membership) => !membership.onStart && !membership.onClosed)
    if (serving) {
      countWorkerRestart()
      const delay = this.#nextDelay()
      this.#restart = setTimeout(() => this.#spawn(), delay).unref()
      const plan = delay === 0 ? 'It is being restarted' : `It keeps dying, and will be restarted in ${delay} ms`
      serving.server.report(this.#error('UNODE_WORKER_DIED', `${what}. ${plan}`, cause))
    } else if (!isClean) {
      memberships
        .find((membership) => membership.onClosed && !membership.onStart)
        ?.server.report(this.#error('UNODE_WORKER_DIED', what, cause))
    }
  }

  #nextDelay() {
    this.#deaths = performance.now() - this.#joinedAt > STABLE_AFTER ? 1 : this.#deaths + 1
    const excess = this.#deaths - PROMPT_RESTARTS
    return excess <= 0 ? 0 : Math.min(FIRST_BACK_OFF * 2 ** (excess - 1), LONGEST_BACK_OFF)
  }

  /**
   * @param {`UNODE_${string}`} code
   * @param {string} what
   * @param {unknown} [cause]
   */
  #error(code, what, cause) {
    const message = `Worker thread ${this.number}, running ${this.entry}, ${what}`
    return codedError(code, message, cause === undefined ? {} : { cause })
  }
}

module.exports = { Supervisor }

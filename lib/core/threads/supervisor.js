'use strict'
// One worker thread, seen from the main one: starting it, replacing it when it dies, and ending it.
// It serves every server of its entry file that has enough threads to need it.

const { clearTimeout, setTimeout } = require('node:timers')
const { MessageChannel, Worker, receiveMessageOnPort } = require('node:worker_threads')
const { codedError, messageOf } = require('../errors')
const { mainScript } = require('./places')

/** A worker that has lived this long is not one that keeps dying. */
const STABLE_AFTER = 5000
const PROMPT_RESTARTS = 3
const FIRST_BACK_OFF = 100
const LONGEST_BACK_OFF = 10_000
/** How long a worker that has no server left may go on with work of its own. */
const EXIT_GRACE = 1000

/**
 * @typedef {object} Client a server, as its workers' supervisors see it
 * @property {number} startupTimeout
 * @property {(error: unknown) => void} report
 * @property {(timeout: number, isShutdown: boolean) => void} close a worker has asked for it
 *
 * @typedef {object} Duty the worker's part in one server
 * @property {Client} client
 * @property {((failure?: Error) => void) | null} onStart until the worker has first joined
 * @property {((succeeded: boolean) => void) | null} onClosed once the server is closing
 * @property {NodeJS.Timeout} [deadline] for joining
 */

class Supervisor {
  /** @type {Map<string, Duty>} */
  #duties = new Map()
  /** @type {{ worker: Worker, port: import('node:worker_threads').MessagePort, failure?: Error } | null} */
  #thread = null
  #deaths = 0
  #joinedAt = Infinity
  /** @type {NodeJS.Timeout | undefined} */
  #restart
  #offers

  /**
   * @param {string} entry
   * @param {number} number
   * @param {Map<string, import('./places').Offer>} offers kept up to date by the caller
   */
  constructor(entry, number, offers) {
    this.entry = entry
    this.number = number
    this.#offers = offers
  }

  get isIdle() {
    return this.#duties.size === 0
  }

  /** @param {import('./places').ToWorker} message */
  post(message) {
    this.#thread?.port.postMessage(message)
  }

  /**
   * Resolves once the worker has joined the server.
   * @param {string} key
   * @param {Client} client
   * @returns {Promise<void>}
   */
  attach(key, client) {
    return new Promise((resolve, reject) => {
      /** @type {Duty} */
      const duty = { client, onStart: (failure) => (failure ? reject(failure) : resolve()), onClosed: null }
      this.#duties.set(key, duty)
      if (this.#thread) this.#expectJoin(duty)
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
      const duty = /** @type {Duty} */ (this.#duties.get(key))
      clearTimeout(duty.deadline)
      duty.onClosed = resolve
      this.post({ type: 'close', key, timeout, isShutdown })
      if (!this.#thread || duty.onStart) resolve(true)
    })
  }

  /**
   * After its last server, the worker has ended by the time this resolves.
   * @param {string} key
   */
  async detach(key) {
    clearTimeout(this.#duties.get(key)?.deadline)
    this.#duties.delete(key)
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
    /** @type {import('./places').Briefing} */
    const unode = { home: __dirname, number, entry, isMainScript, argv, offers: this.#offers, port: port2 }
    try {
      const worker = new Worker(require.resolve('./worker-main'), { workerData: { unode }, transferList: [port2] })
      this.#thread = { worker, port }
    } catch (error) {
      port.close()
      return this.#mourn(`could not be started: ${messageOf(error)}`, error, false)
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
      if (thread.failure) this.#mourn('was stopped', thread.failure, false)
      else if (thrown.length > 0) this.#mourn(`failed: ${messageOf(thrown[0])}`, thrown[0], false)
      else this.#mourn(`exited with code ${code}`, undefined, code === 0)
    })
    port.on('message', (message) => this.#receive(message))
    // The servers keep the process alive, or do not.
    port.unref()
    thread.worker.unref()
    for (const duty of this.#duties.values()) if (!duty.onClosed) this.#expectJoin(duty)
  }

  /** @param {Duty} duty */
  #expectJoin(duty) {
    const { startupTimeout } = duty.client
    duty.deadline = setTimeout(() => {
      this.#refuse(duty, this.#error('UNODE_WORKER_NOT_LISTENING', `did not call listen() in ${startupTimeout} ms`))
    }, startupTimeout)
    if (!duty.onStart) duty.deadline.unref()
  }

  /** @param {import('./places').ToPrimary} message */
  #receive(message) {
    const duty = this.#duties.get(message.key)
    if (!duty) return
    switch (message.type) {
      case 'joined':
        clearTimeout(duty.deadline)
        this.#joinedAt = performance.now()
        duty.onStart?.()
        duty.onStart = null
        return
      case 'differs':
        return this.#refuse(duty, this.#error('UNODE_ROUTES_DIFFER', message.difference))
      case 'close':
        return duty.onClosed ? undefined : duty.client.close(message.timeout, message.isShutdown)
      case 'closed':
        return duty.onClosed?.(message.succeeded)
    }
  }

  /**
   * The worker will not join: that fails `listen`, or later counts as one more death.
   * @param {Duty} duty
   * @param {Error} failure
   */
  #refuse(duty, failure) {
    clearTimeout(duty.deadline)
    if (duty.onStart) return duty.onStart(failure)
    if (!this.#thread) return
    this.#thread.failure = failure
    this.#thread.worker.terminate()
  }

  /**
   * @param {string} fate
   * @param {unknown} cause
   * @param {boolean} isClean
   */
  #mourn(fate, cause, isClean) {
    const duties = [...this.#duties.values()]
    for (const { deadline, onStart, onClosed } of duties) {
      clearTimeout(deadline)
      onClosed?.(isClean)
      if (isClean) onStart?.(this.#error('UNODE_WORKER_NOT_LISTENING', 'ended without calling listen()'))
      else onStart?.(this.#error('UNODE_WORKER_FAILED', fate, cause))
    }
    const serving = duties.find((duty) => !duty.onStart && !duty.onClosed)
    if (serving) {
      const delay = this.#nextDelay()
      this.#restart = setTimeout(() => this.#spawn(), delay).unref()
      const plan = delay === 0 ? 'It is being restarted' : `It keeps dying, and will be restarted in ${delay} ms`
      serving.client.report(this.#error('UNODE_WORKER_DIED', `${fate}. ${plan}`, cause))
    } else if (!isClean) {
      duties
        .find((duty) => duty.onClosed && !duty.onStart)
        ?.client.report(this.#error('UNODE_WORKER_DIED', fate, cause))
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

'use strict'
// Graceful shutdown: drain, run the hooks in order, then end the process.
//
// The servers of a process share one handler for each signal, so that the first to finish does not
// exit under the others. Nothing is installed until `install` is called.

const { constants } = require('node:os')
const { clearTimeout, setTimeout } = require('node:timers')
const { isMainThread } = require('node:worker_threads')
const { codedError } = require('../errors')
const { LONGEST_TIMER } = require('../timers')

const DEFAULT_SIGNALS = ['SIGINT', 'SIGTERM']
const DEFAULT_TIMEOUT = 10_000
/** A terminal and a package manager both pass Ctrl-C on, so one signal may arrive twice. */
const ECHO_WINDOW = 1000

/**
 * @typedef {(() => unknown) | PromiseLike<unknown>} Hook
 *
 * @typedef {object} ShutdownOptions
 * @property {(timeout: number) => Promise<unknown>} close drains the server
 * @property {(error: unknown) => void} report
 * @property {string | readonly string[]} [signals]
 * @property {number} [timeout] for draining, and then once more for all the hooks
 * @property {Hook | readonly Hook[]} [hooks]
 * @property {boolean} [exits] whether a signal ends the process afterwards; true if left out
 * @property {(signal: string) => void} [onSignal]
 */

/** @type {Set<Shutdown>} */
const installed = new Set()
/** @type {Set<string>} */
const handledSignals = new Set()
/** @type {number | null} */
let signalledAt = null

function updateHandlers() {
  const wanted = new Set([...installed].flatMap((shutdown) => shutdown.signals))
  for (const signal of handledSignals) {
    if (!wanted.has(signal) && handledSignals.delete(signal)) process.off(signal, onSignal)
  }
  for (const signal of wanted) {
    if (!handledSignals.has(signal)) process.on(signal, onSignal)
    handledSignals.add(signal)
  }
}

/** @param {NodeJS.Signals} signal */
async function onSignal(signal) {
  const concerned = [...installed].filter((shutdown) => shutdown.signals.includes(signal))
  const exits = concerned.some((shutdown) => shutdown.exits)
  if (signalledAt !== null) {
    if (exits && performance.now() - signalledAt > ECHO_WINDOW) process.exit(128 + constants.signals[signal])
    return
  }
  signalledAt = performance.now()
  for (const shutdown of concerned) shutdown.onSignal?.(signal)
  const outcomes = await Promise.all(concerned.map((shutdown) => shutdown.run()))
  signalledAt = null
  if (exits) process.exit(outcomes.includes(false) ? 1 : (process.exitCode ?? 0))
}

class Shutdown {
  /** @type {Promise<boolean> | null} */
  #running = null
  #hasFailed = false
  #close
  #report
  #timeout
  #hooks

  /** @param {ShutdownOptions} options */
  constructor({ close, report, signals = DEFAULT_SIGNALS, timeout = DEFAULT_TIMEOUT, hooks = [], ...options }) {
    this.signals = [signals].flat()
    this.exits = options.exits ?? true
    this.onSignal = options.onSignal
    this.#close = close
    this.#report = report
    this.#timeout = Math.min(timeout, LONGEST_TIMER)
    this.#hooks = /** @type {Hook[]} */ ([hooks].flat())
  }

  get isRunning() {
    return this.#running !== null
  }

  /** @param {Hook} hook */
  addHook(hook) {
    this.#hooks.push(hook)
  }

  /** Listens for the signals. A worker thread gets none; its hooks run when the main thread shuts down. */
  install() {
    installed.add(this)
    if (isMainThread) updateHandlers()
  }

  /** While it runs it stays installed, or a repeated signal would kill the process halfway. */
  uninstall() {
    if (this.#running === null && installed.delete(this) && isMainThread) updateHandlers()
  }

  /**
   * Drains, runs the hooks and uninstalls, without exiting. Never rejects.
   * @returns {Promise<boolean>} false if a hook failed or ran out of time
   */
  run() {
    this.#running ??= Promise.resolve()
      .then(() => this.#drainAndRunHooks())
      .finally(() => {
        this.#running = null
        this.uninstall()
      })
    return this.#running
  }

  /** @param {unknown} error is logged, and spoils the outcome of the current run */
  fail(error) {
    this.#hasFailed = true
    this.#report(error)
  }

  async #drainAndRunHooks() {
    this.#hasFailed = false
    await this.#attempt(() => this.#close(this.#timeout))
    /** @type {NodeJS.Timeout | undefined} */
    let timer
    let isLate = false
    /** @type {Promise<void>} */
    const deadline = new Promise((resolve) => {
      timer = setTimeout(() => {
        isLate = true
        this.fail(codedError('UNODE_SHUTDOWN_TIMEOUT', `The shutdown hooks took over ${this.#timeout} ms`))
        resolve()
      }, this.#timeout)
    })
    for (const hook of this.#hooks) if (!isLate) await Promise.race([this.#attempt(hook), deadline])
    clearTimeout(timer)
    return !this.#hasFailed
  }

  /** @param {Hook} hook */
  async #attempt(hook) {
    try {
      await (typeof hook === 'function' ? hook() : hook)
    } catch (error) {
      this.fail(error)
    }
  }
}

/** @param {unknown} name */
const isCatchableSignal = (name) =>
  typeof name === 'string' && Object.hasOwn(constants.signals, name) && name !== 'SIGKILL' && name !== 'SIGSTOP'

module.exports = { Shutdown, isCatchableSignal }

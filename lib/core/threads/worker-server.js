'use strict'
// A server in a worker thread. It binds nothing, and opens and closes when its counterpart on the main thread does.

const { setImmediate } = require('node:timers')
const { receiveMessageOnPort } = require('node:worker_threads')
const { workerSetup, hasServersFor, keyOf } = require('./identity')

const { port, serverInfos, number, entry, isMainScript } = /** @type {import('./identity').WorkerSetup} */ (workerSetup)

/**
 * @typedef {object} LocalServer the server on this thread
 * @property {string[]} routes
 * @property {(id: number, instance?: import('../broker/link').Instance) => boolean} join false if the server has closed meanwhile
 * @property {(address: import('../server/endpoint').Address) => void} setAddress
 * @property {(timeout: number, isShutdown: boolean, asked: boolean) => Promise<boolean>} close
 */

/** @type {Map<string, WorkerServer>} */
const workerServers = new Map()

/** @param {import('./identity').ToPrimary} message */
const post = (message) => port.postMessage(message)

/** @param {import('./identity').ToWorker} message */
function receive(message) {
  const workerServer = workerServers.get(message.key)
  if (message.type === 'info') {
    serverInfos.set(message.key, message.info)
    workerServer?.applyInfo()
  } else if (workerServer) workerServer.close(message.timeout, message.isShutdown)
  else post({ type: 'closed', key: message.key, succeeded: true })
}

function holdThreadWhileWaiting() {
  if ([...workerServers.values()].some((workerServer) => workerServer.awaitsMessage)) port.ref()
  else port.unref()
}

port.on('message', receive).unref()

/**
 * The engine matches by the main thread's table, and names a route by its position.
 * @param {string[]} own
 * @param {string[]} wanted
 */
function describeDifference(own, wanted) {
  for (let index = 0; index < Math.max(own.length, wanted.length); index++) {
    if (own[index] === wanted[index]) continue
    const [here, there] = [own[index] ?? 'missing', wanted[index] ?? 'missing']
    return `has a route table that differs: route ${index + 1} is ${here} there, and ${there} on the main thread`
  }
}

/**
 * A file that is named by `entry` need not repeat `threads`.
 * @param {import('./identity').ServerIdentity} identity
 */
function counterpartOf({ key, rank }) {
  const threaded = keyOf(entry, rank)
  const replacesThreaded =
    !isMainScript && !hasServersFor(entry) && !serverInfos.get(key)?.isOpen && serverInfos.has(threaded)
  return replacesThreaded ? threaded : key
}

class WorkerServer {
  /** @type {((address: import('../server/endpoint').Address) => void) | null} */
  #onAddress = null
  #serves = false
  /** Calls of `close` on this thread, which wait for the main thread to agree. @type {(() => void)[]} */
  #closeWaiters = []
  #key
  #local

  /**
   * @param {import('./identity').ServerIdentity} identity
   * @param {LocalServer} local
   */
  constructor(identity, local) {
    // So that a server which the main thread has opened meanwhile gets its address at once.
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) receive(next.message)
    this.#key = counterpartOf(identity)
    this.#local = local
    workerServers.set(this.#key, this)
    /** @type {Promise<import('../server/endpoint').Address>} */
    this.address = new Promise((resolve) => {
      this.#onAddress = resolve
    })
    this.applyInfo()
  }

  /** One that serves waits for the main thread's order to close, which may come after the server has drained. */
  get isWaiting() {
    return this.#onAddress !== null || this.#serves
  }

  /** A server can drain before the order to close it comes, and the thread must not end without running its hooks. */
  get awaitsMessage() {
    return this.#serves || this.isWaiting
  }

  applyInfo() {
    const key = this.#key
    const info = serverInfos.get(key)
    if (info && (info.isOpen || this.#onAddress)) {
      const isWanted = info.isOpen && number < info.threads && key.startsWith(`${entry}#`)
      const difference = isWanted ? describeDifference(this.#local.routes, info.routes) : undefined
      this.#serves = isWanted && difference === undefined && this.#local.join(info.id, info.instance)
      this.#local.setAddress(info.address)
      if (difference !== undefined) post({ type: 'differs', key, difference })
      // Later, so that a file which throws right after `listen` does not count as ready.
      else if (this.#serves) setImmediate(post, { type: 'joined', key })
      this.#onAddress?.(info.address)
      this.#onAddress = null
    }
    holdThreadWhileWaiting()
  }

  /**
   * @param {number} timeout
   * @param {boolean} isShutdown
   */
  async askToClose(timeout, isShutdown) {
    if (!this.#serves) return
    post({ type: 'close', key: this.#key, timeout, isShutdown })
    await new Promise((resolve) => this.#closeWaiters.push(() => resolve(undefined)))
  }

  /**
   * @param {number} timeout
   * @param {boolean} isShutdown
   */
  async close(timeout, isShutdown) {
    const [served, closeWaiters] = [this.#serves, this.#closeWaiters.splice(0)]
    this.#serves = false
    holdThreadWhileWaiting()
    for (const resume of closeWaiters) resume()
    const succeeded = !served || (await this.#local.close(timeout, isShutdown, closeWaiters.length > 0))
    post({ type: 'closed', key: this.#key, succeeded })
  }
}

module.exports = { WorkerServer }

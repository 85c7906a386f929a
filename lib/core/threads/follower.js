'use strict'
// A server in a worker thread: it binds nothing, and follows its counterpart on the main thread.

const { setImmediate } = require('node:timers')
const { receiveMessageOnPort } = require('node:worker_threads')
const { briefing, hasServersFor, keyOf } = require('./places')

const { port, offers, number, entry, isMainScript } = /** @type {import('./places').Briefing} */ (briefing)

/**
 * @typedef {object} Local the server on this thread
 * @property {string[]} routes
 * @property {(id: number) => boolean} join false if the server has closed meanwhile
 * @property {(address: import('../server/endpoint').Address) => void} setAddress
 * @property {(timeout: number, isShutdown: boolean, asked: boolean) => Promise<boolean>} close
 */

/** @type {Map<string, Follower>} */
const followers = new Map()

/** @param {import('./places').ToPrimary} message */
const post = (message) => port.postMessage(message)

/** @param {import('./places').ToWorker} message */
function receive(message) {
  const follower = followers.get(message.key)
  if (message.type === 'offer') {
    offers.set(message.key, message.offer)
    follower?.consider()
  } else if (follower) follower.close(message.timeout, message.isShutdown)
  else post({ type: 'closed', key: message.key, succeeded: true })
}

function holdThreadWhileWaiting() {
  if ([...followers.values()].some((follower) => follower.awaitsMessage)) port.ref()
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
 * @param {import('./places').Place} place
 */
function counterpartOf({ key, rank }) {
  const threaded = keyOf(entry, rank)
  const standsIn = !isMainScript && !hasServersFor(entry) && !offers.get(key)?.isOpen && offers.has(threaded)
  return standsIn ? threaded : key
}

class Follower {
  /** @type {((address: import('../server/endpoint').Address) => void) | null} */
  #onAddress = null
  #serves = false
  /** Calls of `close` on this thread, which wait for the main thread to agree. @type {(() => void)[]} */
  #askers = []
  #key
  #local

  /**
   * @param {import('./places').Place} place
   * @param {Local} local
   */
  constructor(place, local) {
    // So that a server which the main thread has opened meanwhile gets its address at once.
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) receive(next.message)
    this.#key = counterpartOf(place)
    this.#local = local
    followers.set(this.#key, this)
    /** @type {Promise<import('../server/endpoint').Address>} */
    this.address = new Promise((resolve) => {
      this.#onAddress = resolve
    })
    this.consider()
  }

  /** One that serves waits for the word to close, which may come after the server has drained. */
  get isWaiting() {
    return this.#onAddress !== null || this.#serves
  }

  /** A server can drain before the order to close it comes, and the thread must not end without running its hooks. */
  get awaitsMessage() {
    return this.#serves || this.isWaiting
  }

  consider() {
    const key = this.#key
    const offer = offers.get(key)
    if (offer && (offer.isOpen || this.#onAddress)) {
      const isWanted = offer.isOpen && number < offer.threads && key.startsWith(`${entry}#`)
      const difference = isWanted ? describeDifference(this.#local.routes, offer.routes) : undefined
      this.#serves = isWanted && difference === undefined && this.#local.join(offer.id)
      this.#local.setAddress(offer.address)
      if (difference !== undefined) post({ type: 'differs', key, difference })
      // Later, so that a file which throws right after `listen` does not count as ready.
      else if (this.#serves) setImmediate(post, { type: 'joined', key })
      this.#onAddress?.(offer.address)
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
    await new Promise((resolve) => this.#askers.push(() => resolve(undefined)))
  }

  /**
   * @param {number} timeout
   * @param {boolean} isShutdown
   */
  async close(timeout, isShutdown) {
    const [served, askers] = [this.#serves, this.#askers.splice(0)]
    this.#serves = false
    holdThreadWhileWaiting()
    for (const resume of askers) resume()
    const succeeded = !served || (await this.#local.close(timeout, isShutdown, askers.length > 0))
    post({ type: 'closed', key: this.#key, succeeded })
  }
}

module.exports = { Follower }

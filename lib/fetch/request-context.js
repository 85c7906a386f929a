'use strict'
// One request, from its arrival to the end of its reply: what its Request and its sender share.

const { ReplyObserver } = require('../core/exchange/reply-observer')
const { ArrivingBody } = require('./arriving-body')

/** A handler that polls may copy its Request without end. */
const MAX_HELD_COPIES = 64

/** The fetch standard gives this reason to an aborted signal. @param {Error} reason */
const toAbortError = (reason) => new DOMException(reason.message, 'AbortError')

class RequestContext {
  /** @type {ArrivingBody | null} */
  #arriving = null
  /** @type {ReplyObserver | null} */
  #observer = null
  /** @type {object[] | null} */
  #copies = null

  /**
   * @param {import('../core/exchange/exchange').Exchange} exchange
   * @param {import('./dispatcher').Dispatcher} dispatcher
   */
  constructor(exchange, dispatcher) {
    this.exchange = exchange
    this.dispatcher = dispatcher
  }

  observer() {
    this.#observer ??= new ReplyObserver(this.exchange, this.dispatcher.report, toAbortError)
    return this.#observer
  }

  get signal() {
    return this.observer().signal
  }

  /**
   * Keeps a real Request alive: once it is garbage-collected its signal never aborts, even if it has listeners.
   * @param {object} copy
   */
  retain(copy) {
    this.#copies ??= []
    if (this.#copies.length < MAX_HELD_COPIES) this.#copies.push(copy)
  }

  /** The request body. A Request for GET or HEAD cannot have one. */
  source() {
    const { exchange } = this
    if (!exchange.hasBody || exchange.method === 'GET' || exchange.method === 'HEAD') return null
    const { inlineBody } = exchange
    if (inlineBody !== null && inlineBody.length <= this.dispatcher.bodyLimit) return inlineBody
    this.#arriving ??= new ArrivingBody(exchange)
    return this.#arriving
  }

  /**
   * The body is about to be read into memory.
   * @param {boolean} [isStreamed] the reader wants each piece as it comes
   */
  capBody(isStreamed = false) {
    const source = this.source()
    if (!(source instanceof ArrivingBody)) return
    source.cap(this.dispatcher.bodyLimit)
    if (!isStreamed) source.avoidSmallPieces()
  }

  /** Comes before the reply, so that the body outlives it. */
  keepBody() {
    if (this.exchange.isBodyArriving) /** @type {ArrivingBody | null} */ (this.source())?.keep()
  }

  /** @param {unknown} error */
  breakOff(error) {
    this.dispatcher.breakOff(this, error)
  }

  /**
   * Whether `error` only says that the client has left.
   * @param {unknown} error
   */
  isDeparture(error) {
    const reason = this.exchange.abortReason
    if (reason === null) return false
    const told = this.#observer?.signal.reason ?? reason
    return error === reason || error === told || (error instanceof Error && error.cause === told)
  }
}

module.exports = { RequestContext }

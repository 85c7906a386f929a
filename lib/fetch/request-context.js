'use strict'
// One request, from its arrival to the end of its reply: what its Request and its sender share.

const { ArrivingBody } = require('./arriving-body')

/** A handler that polls may copy its Request without end. */
const MAX_HELD_COPIES = 64

class RequestContext {
  /** @type {ArrivingBody | null} */
  #arriving = null
  /** @type {AbortController | null} */
  #aborter = null
  /** @type {object[] | null} */
  #copies = null
  /** The response stream that is being sent. @type {import('../core/exchange/exchange').Observer | null} */
  pump = null

  /**
   * @param {import('../core/exchange/exchange').Exchange} exchange
   * @param {import('./dispatcher').Dispatcher} dispatcher
   */
  constructor(exchange, dispatcher) {
    this.exchange = exchange
    this.dispatcher = dispatcher
  }

  get signal() {
    if (this.#aborter === null) {
      this.#aborter = new AbortController()
      if (this.exchange.abortReason !== null) this.#abortSignal()
    }
    return this.#aborter.signal
  }

  /**
   * The signal of a real Request stops following once the Request is collected, whoever listens to it.
   * @param {object} copy
   */
  hold(copy) {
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

  /** The body is about to be read into memory. */
  capBody() {
    const source = this.source()
    if (source instanceof ArrivingBody) source.cap(this.dispatcher.bodyLimit)
  }

  /** Comes before the reply, so that the body outlives it. */
  keepBody() {
    if (this.exchange.isBodyArriving) /** @type {ArrivingBody | null} */ (this.source())?.keep()
  }

  /**
   * Whether `error` only says that the client has left.
   * @param {unknown} error
   */
  isDeparture(error) {
    const reason = this.exchange.abortReason
    if (reason === null) return false
    const told = this.#aborter?.signal.reason ?? reason
    return error === reason || error === told || (error instanceof Error && error.cause === told)
  }

  onDrain() {
    this.pump?.onDrain()
  }

  /** @param {boolean} aborted */
  onClose(aborted) {
    if (aborted) this.#abortSignal()
    this.pump?.onClose(aborted)
  }

  #abortSignal() {
    this.#aborter?.abort(new DOMException(this.exchange.abortReason?.message, 'AbortError'))
  }
}

module.exports = { RequestContext }

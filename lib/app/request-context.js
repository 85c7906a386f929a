'use strict'
// One request's way through an App: its handlers in turn, its errors, and the lifetime of `req`.

const { traceError } = require('../core/exchange/diagnostics')
const { codedError } = require('../core/errors')
const { Body } = require('./request/body')
const { ReplyObserver } = require('../core/exchange/reply-observer')
const { HttpError } = require('./http-error')
const { isStream } = require('./response/payload')
const { ReplyHead } = require('../core/exchange/reply-head')
const { Request } = require('./request/request')
const { Response } = require('./response/response')

const EXPIRED =
  'The request must not be accessed after await or route handler return. Read what you need from `req` ' +
  "before the first await, or create the App with { requestLifetime: 'response' }."

/**
 * @typedef {(req: Request, res: Response, next: (error?: unknown) => void) => unknown} Handler
 * @typedef {(error: unknown, req: Request, res: Response) => unknown} ErrorHandler
 *
 * @typedef {object} Chain
 * @property {Handler[]} handlers the last one replies by returning; its `next()` means not found
 * @property {ErrorHandler[]} errorHandlers innermost first; one that throws passes the error on
 * @property {Handler} notFound
 *
 * @typedef {object} AppState what a context needs of its App
 * @property {import('../core/options').Settings} settings
 * @property {boolean} keepsRequest `req` is valid until the reply ends
 * @property {(error: unknown) => void} report logs an error
 * @property {(line: string) => void} inform logs anything else
 * @property {(listener: () => void) => () => void} whenClosing calls `listener` when the App starts to close, unless
 *   the function that it gives is called first
 */

/** @param {unknown} value */
const isTimer = (value) => typeof value === 'object' && value !== null && 'hasRef' in value && 'unref' in value

/**
 * @param {unknown} value
 * @returns {value is PromiseLike<unknown>}
 */
const isThenable = (value) =>
  typeof value === 'object' &&
  value !== null &&
  typeof (/** @type {PromiseLike<unknown>} */ (value).then) === 'function'

class RequestContext {
  head = new ReplyHead()
  /** A stream is on its way to the client, though perhaps no byte of it yet. */
  isPiping = false
  /** Handlers on the stack. `req` is valid while there is one. */
  #running = 0
  #errorsHandled = 0
  /** @type {Body | null} */
  #body = null
  /** @type {ReplyObserver | null} */
  #observer = null
  #chain

  /**
   * @param {AppState} app
   * @param {import('../core/exchange/exchange').Exchange} exchange
   * @param {import('./routing/scope').Route | undefined} route
   * @param {Chain} chain
   */
  constructor(app, exchange, route, chain) {
    this.app = app
    this.exchange = exchange
    this.route = route
    this.#chain = chain
    /** @type {Request} */
    this.req = new Request(this)
    /** @type {Response} */
    this.res = new Response(this)
  }

  get bodyLimit() {
    return this.app.settings.bodyLimit
  }

  exchangeForReading() {
    const { exchange } = this
    if (this.#running > 0) return exchange
    // A client that leaves must not turn a correct handler into one that throws.
    if (this.app.keepsRequest && (!exchange.ended || exchange.abortReason !== null)) return exchange
    throw codedError('UNODE_REQUEST_EXPIRED', EXPIRED)
  }

  bodyForReading() {
    this.exchangeForReading()
    return this.body()
  }

  body() {
    this.#body ??= new Body(this)
    return this.#body
  }

  observer() {
    this.#observer ??= new ReplyObserver(this.exchange, this.app.report)
    return this.#observer
  }

  /** @param {(aborted: boolean) => unknown} listener called when the reply is written or aborted */
  onFinish(listener) {
    this.exchange.watched = true
    this.observer().listen(listener)
  }

  /** @param {number} index of the handler to run; one past the last runs `notFound` */
  run(index) {
    const { handlers, notFound } = this.#chain
    if (index > handlers.length) return answerNotFound(this.res)
    let passed = false
    /** @param {unknown} [error] */
    const next = (error) => {
      if (error) this.fail(error)
      else if (!passed) {
        passed = true
        this.run(index + 1)
      }
    }
    const handler = index < handlers.length ? handlers[index] : notFound
    this.#running++
    try {
      const result = handler(this.req, this.res, next)
      if (result !== undefined) this.#settle(result, index >= handlers.length - 1)
    } catch (error) {
      this.fail(error)
    } finally {
      this.#running--
    }
  }

  /** @param {unknown} error */
  fail(error) {
    const { exchange, res } = this
    traceError(exchange, error)
    const isExpected = this.#isAboutDeparture(error)
    const handler = this.#chain.errorHandlers[this.#errorsHandled++]
    this.isPiping = false
    // First, so that no handler can end a broken reply as if it were whole.
    if (exchange.started && !exchange.ended) exchange.abort()
    this.#running++
    try {
      if (!exchange.ended) this.head.resetForError(error instanceof HttpError ? error.status : 500)
      if (handler === undefined) this.#answerError(error, isExpected)
      else this.#settle(handler(error, this.req, res), true)
    } catch (thrown) {
      this.fail(thrown)
    } finally {
      this.#running--
    }
  }

  /**
   * @param {unknown} result what a handler returned
   * @param {boolean} replies
   */
  #settle(result, replies) {
    if (!isThenable(result)) return replies ? this.#replyWith(result) : undefined
    result.then(
      (value) => {
        try {
          if (replies) this.#replyWith(value)
        } catch (error) {
          this.fail(error)
        }
      },
      (error) => this.fail(error),
    )
  }

  /** @param {unknown} value */
  #replyWith(value) {
    const { exchange, res } = this
    if (value === undefined || value === res || this.isPiping) return
    // A stream is taken even when the reply is over, so that it is released.
    const isWanted = exchange.ended ? isStream(value) : !exchange.started && !isTimer(value)
    if (isWanted) res.send(value)
  }

  /**
   * @param {unknown} error
   * @param {boolean} isExpected
   */
  #answerError(error, isExpected) {
    if (error instanceof HttpError) return void this.res.json({ error: error.message, details: error.details })
    if (!isExpected) this.app.report(error)
    this.res.json({ error: 'Internal Server Error' })
  }

  /** @param {unknown} error */
  #isAboutDeparture(error) {
    const reason = this.#observer?.reason ?? this.exchange.abortReason
    if (reason === null || !(error instanceof Error)) return false
    return error === reason || error.cause === reason || Object(error).code === 'ERR_STREAM_PREMATURE_CLOSE'
  }
}

/** @param {Response} res */
function answerNotFound(res) {
  if (!res.headersSent) res.status(404).json({ error: 'Not Found' })
}

module.exports = { RequestContext }

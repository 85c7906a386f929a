'use strict'
// One request's way through an App: its handlers in turn, its errors, and the lifetime of `req`.

const { traceError } = require('../core/exchange/diagnostics')
const { codedError } = require('../core/errors')
const { HttpError } = require('./http-error')
const { Body } = require('./request/body')
const { Request } = require('./request/request')
const { isStream, isThenable, isWebResponse } = require('./response/payload')
const { ReplyHead } = require('../core/exchange/reply-head')
const { ReplyObserver } = require('../core/exchange/reply-observer')
const { Response } = require('./response/response')

const EXPIRED = 'The request must not be accessed after await or route handler return'
const BEFORE_AWAIT =
  "Read what you need from `req` before the first await, or create the App with { requestLifetime: 'response' }."

/**
 * @typedef {(req: Request, res: Response, next: (error?: unknown) => void) => unknown} Handler
 * @typedef {(error: unknown, req: Request, res: Response) => unknown} ErrorHandler
 *
 * @typedef {object} Chain
 * @property {Handler[]} handlers the last one replies by returning; its `next()` means not found
 * @property {number} ownFrom the handlers before this one are middleware that the path's route or group shares with others
 * @property {ErrorHandler[]} errorHandlers innermost first; one that throws passes the error on
 * @property {Handler | null} notFound
 * @property {boolean} [isUnmatched] the request has left its route for the group that owns the path
 *
 * @typedef {object} AppState what a context needs of its App
 * @property {import('../core/options').Settings} settings
 * @property {import('./routing/scope').Scope} scope
 * @property {boolean} keepsRequest `req` is valid until the reply ends
 * @property {import('./log').Log} log
 * @property {import('./missing-replies').MissingReplies} missingReplies
 * @property {() => import('../../index').RouteInfo[]} routes
 * @property {() => import('./routing/unmatched').Unmatched} unmatched
 * @property {(listener: () => void) => () => void} whenClosing calls `listener` when the App starts to close, unless
 *   the function that it gives is called first
 */

/** @param {unknown} value */
const isTimer = (value) => typeof value === 'object' && value !== null && 'hasRef' in value && 'unref' in value

class RequestContext {
  head = new ReplyHead()
  /** A stream is on its way to the client, though perhaps no byte of it yet. */
  isPiping = false
  /** Handlers on the stack. `req` is valid while there is one. */
  #running = 0
  #errorsHandled = 0
  /** The error at hand is the App's own 405. */
  #isRefusingMethod = false
  /** The handler that was called last, unless it has said that it replies later. @type {Function | null} */
  #current = null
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
    return this.route?.options.bodyLimit ?? this.app.settings.bodyLimit
  }

  exchangeForReading() {
    const { exchange } = this
    if (this.#running > 0) return exchange
    // A client that leaves must not turn a correct handler into one that throws.
    if (this.app.keepsRequest && (!exchange.ended || exchange.abortReason !== null)) return exchange
    const rest = this.app.keepsRequest
      ? ', once its reply has ended. Read what you need before that.'
      : `. ${BEFORE_AWAIT}`
    throw codedError('UNODE_REQUEST_EXPIRED', EXPIRED + rest)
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
    this.#observer ??= new ReplyObserver(this.exchange, (error) => this.app.log.error(error, this))
    return this.#observer
  }

  /** @param {(aborted: boolean) => unknown} listener called when the reply is written or aborted */
  onFinish(listener) {
    this.exchange.watched = true
    this.observer().listen(listener)
  }

  /** The current handler has arranged to be called back, so its silence is no mistake. */
  expectLateReply() {
    this.#current = null
  }

  /** @param {Function} handler */
  isWaitingFor(handler) {
    const { exchange } = this
    return this.#current === handler && !exchange.started && !exchange.ended && !this.isPiping
  }

  /** Whether the current handler may answer for a path that it does not know, or a route or a group further on must. */
  get mayFallBack() {
    const position = this.#chain.handlers.lastIndexOf(/** @type {Handler} */ (this.#current))
    return position === -1 || (position >= this.#chain.ownFrom && this.#courseAfterRoute() === null)
  }

  /**
   * A catch-all onError must not turn a client's wrong method into a fault of the server.
   * @param {number} status
   * @param {string} [reason]
   */
  setStatus(status, reason) {
    if (status !== 500 || !this.#isRefusingMethod) this.head.setStatus(status, reason)
  }

  /** @param {import('./routing/unmatched').Course} course */
  follow({ chain, params }) {
    this.#chain = chain
    this.req.params = params
    this.run(0)
  }

  /** @param {number} index of the handler to run; one past the last runs `notFound` */
  run(index) {
    const { handlers } = this.#chain
    const handler = index < handlers.length ? handlers[index] : this.#beginNotFound(index)
    if (handler === null) return
    let passed = false
    /** @param {unknown} [error] */
    const next = (error) => {
      if (error) this.fail(error)
      else if (!passed) {
        passed = true
        // The client has been told to try again, so no further work begins.
        if (this.exchange.started || !this.exchange.isOverdue) this.run(index + 1)
      }
    }
    this.#current = handler
    this.#running++
    try {
      const result = handler(this.req, this.res, next)
      if (result !== undefined || !passed) {
        this.#settle(result, handler, index >= handlers.length - 1 ? 'handler' : 'middleware')
      }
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
    this.#isRefusingMethod = error instanceof HttpError && error.code === 'UNODE_METHOD_NOT_ALLOWED'
    // First, so that no handler can end a broken reply as if it were whole.
    if (exchange.started && !exchange.ended) exchange.abort()
    this.#current = handler ?? null
    this.#running++
    try {
      if (!exchange.ended) this.head.resetForError(error instanceof HttpError ? error.status : 500)
      if (handler === undefined) this.#answerError(error, isExpected)
      else this.#settle(handler(error, this.req, res), handler, 'onError')
    } catch (thrown) {
      this.fail(thrown)
    } finally {
      this.#running--
    }
  }

  /** @param {unknown} error of a Response's stream */
  breakOff(error) {
    this.fail(error)
  }

  /**
   * Gives the `notFound` handler, or `null` when it has seen to the request itself.
   * @param {number} index
   */
  #beginNotFound(index) {
    const { handlers, notFound } = this.#chain
    const isFirst = index === handlers.length
    const course = isFirst ? this.#courseAfterRoute() : null
    if (course !== null) this.follow(course)
    else if (!this.exchange.started) {
      this.res.status(404)
      if (isFirst && notFound !== null) return notFound
      this.res.json({ error: 'Not Found' })
    }
    return null
  }

  #courseAfterRoute() {
    if (this.route === undefined || this.#chain.isUnmatched) return null
    return this.app.unmatched().courseAfter(this.route, this.exchange.path)
  }

  /**
   * @param {unknown} result what the handler returned
   * @param {Function} handler
   * @param {import('./missing-replies').Role} role
   */
  #settle(result, handler, role) {
    if (!isThenable(result)) return this.#conclude(result, handler, role)
    result.then(
      (value) => {
        try {
          this.#conclude(value, handler, role)
        } catch (error) {
          this.fail(error)
        }
      },
      (error) => this.fail(error),
    )
  }

  /**
   * @param {unknown} value what the handler returned or resolved to
   * @param {Function} handler
   * @param {import('./missing-replies').Role} role
   */
  #conclude(value, handler, role) {
    const { exchange, res } = this
    // Returning `res` promises a reply, but `return res.status(204)` is meant to be one.
    if (value === res && this.head.status === 200) return
    if (value === undefined || value === res || role === 'middleware') {
      if (!this.isWaitingFor(handler) || isTimer(value)) return
      if (value instanceof Error) throw value
      return this.app.missingReplies.watch(this, handler, role)
    }
    if (value instanceof Error) throw value
    if (this.isPiping) return
    // A stream is taken even when the reply is over, so that it is released.
    const isWanted = exchange.ended ? isStream(value) || isWebResponse(value) : !exchange.started && !isTimer(value)
    if (isWanted) res.send(value)
  }

  /**
   * @param {unknown} error
   * @param {boolean} isExpected
   */
  #answerError(error, isExpected) {
    const isForClient = error instanceof HttpError
    if (!isExpected && (!isForClient || error.status >= 500)) this.app.log.error(error, this)
    this.res.json(isForClient ? { error: error.message, details: error.details } : { error: 'Internal Server Error' })
  }

  /** @param {unknown} error */
  #isAboutDeparture(error) {
    const reason = this.#observer?.reason ?? this.exchange.abortReason
    if (reason === null || !(error instanceof Error)) return false
    return error === reason || error.cause === reason || Object(error).code === 'ERR_STREAM_PREMATURE_CLOSE'
  }
}

module.exports = { RequestContext }

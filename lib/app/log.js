'use strict'
// What an App tells its logger. A logger that fails costs no request, and no client's text reaches it unescaped.

/** What could end a line, steer a terminal or imitate a field. */
const UNSAFE = /[^\x21-\x7e]|["\\]/g

/** Of those that are given once. Later ones are dropped. */
const MAX_WARNINGS = 100

/** @typedef {import('./request-context').RequestContext} RequestContext */

/** @param {string} text */
const escapeField = (text) =>
  text.replace(UNSAFE, (unsafe) => `\\x${unsafe.charCodeAt(0).toString(16).padStart(2, '0')}`)

/** @param {RequestContext} context */
function requestIdOf({ req }) {
  const id = req.locals?.requestId
  return typeof id === 'string' || typeof id === 'number' ? String(id) : undefined
}

/**
 * As in `GET /notes/:id`.
 * @param {RequestContext} context
 */
const describeRoute = ({ exchange, route }) => `${exchange.method} ${route ? route.pattern || '/' : '(no route)'}`

class Log {
  /** @type {Set<string>} */
  #warned = new Set()
  #owner

  /** @param {{ logger: import('../../index').Logger }} owner its logger may be replaced at any time */
  constructor(owner) {
    this.#owner = owner
  }

  /**
   * The error itself always comes first, which is where loggers look for a stack.
   * @param {unknown} error
   * @param {RequestContext} [context] the request that it befell
   */
  error = (error, context) => {
    try {
      const { logger } = this.#owner
      if (context === undefined) return void logger.error(error)
      const requestId = requestIdOf(context)
      const fields = { method: context.exchange.method, route: context.route && (context.route.pattern || '/') }
      if (logger.child) return void logger.child({ ...fields, requestId }).error(error)
      logger.error(error, `in ${describeRoute(context)}${requestId ? `, request ${escapeField(requestId)}` : ''}`)
    } catch (failure) {
      console.error(error, failure)
    }
  }

  /**
   * @param {`UNODE_${string}`} code
   * @param {string} message
   */
  warn(code, message) {
    try {
      const { logger } = this.#owner
      if (logger.warn) logger.warn(`${code}: ${message}`)
      else process.emitWarning(message, { code })
    } catch (failure) {
      console.error(message, failure)
    }
  }

  /** @type {Log['warn']} */
  warnOnce(code, message) {
    if (this.#warned.has(message) || this.#warned.size >= MAX_WARNINGS) return
    this.#warned.add(message)
    this.warn(code, message)
  }

  /**
   * An argument that does nothing is no error, since programs that pass one work.
   * @param {RequestContext} context
   * @param {string} fault
   */
  warnOfIgnored({ route }, fault) {
    this.warnOnce('UNODE_INVALID_ARGUMENT', `In ${route ? route.pattern || '/' : '(no route)'}, ${fault}`)
  }

  /** @param {string} line */
  info(line) {
    const { logger } = this.#owner
    return (logger.info ?? logger.log ?? console.log).call(logger, line)
  }
}

/** For mistakes that are made where no App is at hand, as in a Router. Its warnings are the process's. */
const processLog = new Log({ logger: { error: console.error } })

module.exports = { Log, describeRoute, escapeField, processLog, requestIdOf }

'use strict'
// Our own errors. Each carries a stable `code` that starts with UNODE_.

const { AbortCause } = require('./exchange/records')

/**
 * @param {`UNODE_${string}`} code
 * @param {string} message
 * @param {{ type?: ErrorConstructor, cause?: unknown }} [options]
 * @returns {Error & { code: string }}
 */
function codedError(code, message, { type = Error, ...options } = {}) {
  const error = Object.assign(new type(message, options), { code })
  Error.captureStackTrace(error, codedError)
  return error
}

/** @param {string} message */
const invalidArgument = (message) => codedError('UNODE_INVALID_ARGUMENT', message, { type: TypeError })

/** @type {Record<number, string>} */
const ABORT_MESSAGES = {
  [AbortCause.MALFORMED_BODY]: 'The request body was cut short or malformed',
  [AbortCause.STALLED_BODY]: 'The client stopped sending the request body',
  [AbortCause.HANDLER_TIMEOUT]: 'The reply did not begin within handlerTimeout, so the client got 503',
}

/** @param {number} cause one of `AbortCause` */
const abortedError = (cause) => codedError('UNODE_ABORTED', ABORT_MESSAGES[cause] ?? 'The request was aborted')

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error))

module.exports = { codedError, invalidArgument, abortedError, messageOf }

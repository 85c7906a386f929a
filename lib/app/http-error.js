'use strict'

const { invalidArgument } = require('../core/errors')
const { processLog } = require('./log')

/** @param {number} status */
const statusText = (status) => require('node:http').STATUS_CODES[status] ?? 'Error'

/**
 * `{ cause }` in the place of the details is meant as Error's options, and must not reach the client.
 * @param {any} details
 */
const isOnlyCause = (details) => details?.cause instanceof Error && Object.keys(details).length === 1

/** An error that is meant for the client. */
class HttpError extends Error {
  /**
   * @param {number} status
   * @param {string} [message]
   * @param {unknown} [details]
   * @param {ErrorOptions} [options]
   */
  constructor(status, message, details, options) {
    if (!Number.isInteger(status) || status < 400 || status > 599) {
      throw invalidArgument(`An HttpError's status must be an integer from 400 to 599, not ${String(status)}`)
    }
    const isObject = Boolean(message) && Object(message).constructor === Object
    if (isObject) {
      const fault = 'An HttpError ignores an object as its message. The object goes after the message, as the details'
      processLog.warnOnce('UNODE_INVALID_ARGUMENT', fault)
    }
    const hasDetails = !isOnlyCause(details)
    super(isObject ? statusText(status) : (message ?? statusText(status)), hasDetails ? options : Object(details))
    this.name = 'HttpError'
    this.code = 'UNODE_HTTP_ERROR'
    this.status = status
    this.details = hasDetails ? details : undefined
  }
}

/**
 * An `HttpError` of our own, for a request that cannot be read.
 * @param {number} status
 * @param {`UNODE_${string}`} code
 * @param {string} message
 */
const refusal = (status, code, message) => Object.assign(new HttpError(status, message), { code })

/**
 * Sets `Allow`, which stays on the reply however the error is shaped.
 * @param {import('./response/response').Response} res
 * @param {string} allow
 */
function methodNotAllowed(res, allow) {
  res.header('allow', allow)
  return refusal(405, 'UNODE_METHOD_NOT_ALLOWED', 'Method Not Allowed')
}

module.exports = { HttpError, refusal, methodNotAllowed }

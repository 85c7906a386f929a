'use strict'

const { invalidArgument } = require('../core/errors')

/** @param {number} status */
const statusText = (status) => require('node:http').STATUS_CODES[status] ?? 'Error'

/** An error that is meant for the client. */
class HttpError extends Error {
  /**
   * @param {number} status
   * @param {string} [message]
   * @param {unknown} [details]
   */
  constructor(status, message, details) {
    if (!Number.isInteger(status) || status < 400 || status > 599) {
      throw invalidArgument(`An HttpError's status must be an integer from 400 to 599, not ${String(status)}`)
    }
    super(message ?? statusText(status))
    this.name = 'HttpError'
    this.code = 'UNODE_HTTP_ERROR'
    this.status = status
    this.details = details
  }
}

/**
 * An `HttpError` of our own, for a request that cannot be read.
 * @param {number} status
 * @param {`UNODE_${string}`} code
 * @param {string} message
 */
const refusal = (status, code, message) => Object.assign(new HttpError(status, message), { code })

module.exports = { HttpError, refusal }

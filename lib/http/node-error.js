'use strict'
// Errors with Node's own codes, for failures that Node would report itself.

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorConstructor} [type]
 */
function nodeError(code, message, type = Error) {
  const error = Object.assign(new type(message), { code })
  Error.captureStackTrace(error, nodeError)
  return error
}

module.exports = { nodeError }

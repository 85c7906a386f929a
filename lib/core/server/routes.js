'use strict'
// The engine's route table, with errors that point at the caller's pattern.

const native = require('../../native')
const { codedError, messageOf } = require('../errors')

/**
 * The names of a pattern's parameters, in order.
 * @param {string} pattern
 */
function paramNames(pattern) {
  try {
    return native.parsePattern(pattern)
  } catch (error) {
    const message = `Invalid route ${JSON.stringify(pattern)}: ${messageOf(error)}`
    throw codedError('UNODE_INVALID_ROUTE', message, { type: TypeError })
  }
}

const createRouteTable = () => new native.RouteTable()

module.exports = { paramNames, createRouteTable }

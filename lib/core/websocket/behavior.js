'use strict'
// The behaviour object of a WebSocket route, checked and with the defaults of uWebSockets.js.

const { inspect } = require('node:util')
const { invalidArgument } = require('../errors')
const { MAX_INT32, boolean, callable, checkOptions, either, integer, oneOf } = require('../options')
const { constants, isCompression } = require('./deflate')

/** Stands in for a `maxBackpressure` of zero, so that no queue is without a limit. */
const BACKPRESSURE_CEILING = 64 * 1024 * 1024

const HANDLERS = /** @type {const} */ ([
  'upgrade',
  'open',
  'message',
  'dropped',
  'drain',
  'ping',
  'pong',
  'subscription',
  'close',
])

/** @param {string} unit */
const duration = (unit) => ({
  expects: `a number of ${unit} from 0 to 1000000`,
  accepts: (/** @type {unknown} */ value) => typeof value === 'number' && value >= 0 && value <= 1e6,
})
const flag = either(boolean, oneOf(0, 1))

/** @type {Record<string, import('../options').Rule>} */
const RULES = {
  ...Object.fromEntries(HANDLERS.map((name) => [name, callable])),
  maxPayloadLength: integer(0, MAX_INT32),
  maxBackpressure: integer(0, MAX_INT32),
  closeOnBackpressureLimit: flag,
  sendPingsAutomatically: flag,
  idleTimeout: duration('seconds'),
  maxLifetime: duration('minutes'),
  compression: { expects: 'DISABLED, or a compressor and a decompressor joined with |', accepts: isCompression },
}

/**
 * @typedef {object} Behavior
 * @property {Partial<Record<typeof HANDLERS[number], (...args: any[]) => unknown>>} handlers
 * @property {number} compression
 * @property {boolean} closesOnLimit
 * @property {import('../../native/binding').WebSocketSettings} settings
 */

/**
 * Other names are left alone, since the object may be an instance with a state of its own.
 * @param {any} given
 * @returns {Behavior}
 */
function resolveBehavior(given) {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw invalidArgument(`A WebSocket route needs a behavior object, not ${inspect(given, { depth: 0 })}`)
  }
  checkOptions(Object.fromEntries(Object.keys(RULES).map((name) => [name, given[name]])), RULES)
  const closesOnLimit = Boolean(given.closeOnBackpressureLimit)
  return {
    handlers: Object.fromEntries(HANDLERS.map((name) => [name, given[name]?.bind(given)])),
    compression: given.compression ?? constants.DISABLED,
    closesOnLimit,
    settings: {
      maxPayload: given.maxPayloadLength ?? 16 * 1024,
      maxBackpressure: (given.maxBackpressure ?? 64 * 1024) || BACKPRESSURE_CEILING,
      idleTimeout: given.idleTimeout ?? 120,
      lifetime: 60 * (given.maxLifetime ?? 0),
      sendsPings: Boolean(given.sendPingsAutomatically ?? true),
      reportsPings: given.ping !== undefined,
      reportsPongs: given.pong !== undefined,
      reportsDrops: given.dropped !== undefined && !closesOnLimit,
    },
  }
}

module.exports = { resolveBehavior }

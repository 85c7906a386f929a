'use strict'
// The last handler of a WebSocket route, which runs once its middleware has let the request pass.

const { invalidArgument } = require('../core/errors')
const { refusal } = require('./http-error')
const { kContext } = require('./symbols')

/** @import { Handshake } from '../core/websocket/handshake' */

/** @type {WeakMap<import('./request-context').RequestContext, Handshake>} */
const handshakes = new WeakMap()

/**
 * @param {unknown} given the behaviour
 * @returns {import('./request-context').Handler}
 */
function upgraderFor(given) {
  // Loaded here, so that an App without WebSockets starts sooner.
  const { Handshake, faultOf } = require('../core/websocket/handshake')
  const behavior = require('../core/websocket/behavior').resolveBehavior(given)
  const { upgrade } = behavior.handlers
  return (req, res) => {
    const context = req[kContext]
    const fault = faultOf(context.exchange)
    if (fault) {
      res.header('sec-websocket-version', 13)
      throw refusal(fault.status, 'UNODE_INVALID_HANDSHAKE', fault.message)
    }
    const handshake = new Handshake(context.exchange, behavior, (error) => context.app.log.error(error, context))
    handshakes.set(context, handshake)
    if (!upgrade) return acceptUpgrade(context, { userData: req.locals })
    // Unlike another last handler, it does not reply by returning.
    const result = upgrade(res, req, handshake)
    return result instanceof Promise ? result.then(() => {}) : undefined
  }
}

/** @param {import('./request-context').RequestContext} context */
const isUpgrading = (context) => handshakes.has(context)

/**
 * @param {import('./request-context').RequestContext} context
 * @param {Parameters<Handshake['accept']>[0]} answer
 */
function acceptUpgrade(context, answer) {
  const handshake = handshakes.get(context)
  if (!handshake) throw invalidArgument('res.upgrade() belongs in the upgrade handler of a WebSocket route')
  if (!context.exchange.started && !context.exchange.ended) context.head.status = 101
  handshake.accept({ ...answer, head: context.head.serialize('') })
}

module.exports = { upgraderFor, isUpgrading, acceptUpgrade }

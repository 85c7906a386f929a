'use strict'
// The last handler of a WebSocket route, which runs once its middleware has let the request pass.

const { invalidArgument } = require('../core/errors')
const { resolveBehavior } = require('../core/websocket/behavior')
const { Handshake, faultOf } = require('../core/websocket/handshake')
const { refusal } = require('./http-error')
const { kVisit } = require('./symbols')

/** @type {WeakMap<import('./request-context').Visit, Handshake>} */
const handshakes = new WeakMap()

/**
 * @param {unknown} given the behaviour
 * @returns {import('./request-context').Handler}
 */
function upgraderFor(given) {
  const behavior = resolveBehavior(given)
  const { upgrade } = behavior.handlers
  return (req, res) => {
    const visit = req[kVisit]
    const fault = faultOf(visit.exchange)
    if (fault) {
      res.header('sec-websocket-version', 13)
      throw refusal(fault.status, 'UNODE_INVALID_HANDSHAKE', fault.message)
    }
    const handshake = new Handshake(visit.exchange, behavior, visit.host.report)
    handshakes.set(visit, handshake)
    if (!upgrade) return acceptUpgrade(visit, { userData: req.locals })
    // Unlike another last handler, it does not reply by returning.
    const result = upgrade(res, req, handshake)
    return result instanceof Promise ? result.then(() => {}) : undefined
  }
}

/** @param {import('./request-context').Visit} visit */
const isUpgrading = (visit) => handshakes.has(visit)

/**
 * @param {import('./request-context').Visit} visit
 * @param {Parameters<Handshake['accept']>[0]} answer
 */
function acceptUpgrade(visit, answer) {
  const handshake = handshakes.get(visit)
  if (!handshake) throw invalidArgument('res.upgrade() belongs in the upgrade handler of a WebSocket route')
  if (!visit.exchange.started && !visit.exchange.ended) visit.head.status = 101
  handshake.accept({ ...answer, head: visit.head.serialize('') })
}

module.exports = { upgraderFor, isUpgrading, acceptUpgrade }

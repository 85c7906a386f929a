'use strict'
// Warns, once for each route, of a handler that has settled and left its client waiting.
//
// A handler that holds `res` may yet reply from a callback, so it is given time. Only one request of
// a route is watched at once, which spares such handlers a timer for each request.

const { setTimeout } = require('node:timers')
const { describeRoute } = require('./log')

const GRACE = 1000

/**
 * @typedef {import('./request-context').RequestContext} RequestContext
 * @typedef {{ context: RequestContext, handler: Function, role: Role }} Suspect
 * @typedef {'handler' | 'middleware' | 'onError'} Role
 */

const REMEDIES = {
  handler: 'Return a value, or end `res`: a status alone sends nothing.',
  middleware: 'Call next(), end `res` or throw: what middleware returns is not sent.',
  onError: 'Return a value, end `res`, or throw the error again to pass it on.',
}

class MissingReplies {
  /** By route; `null` once it has been warned of. @type {Map<unknown, { suspect: Suspect, timer: NodeJS.Timeout } | null>} */
  #watches = new Map()
  #log

  /** @param {import('./log').Log} log */
  constructor(log) {
    this.#log = log
  }

  /**
   * @param {RequestContext} context
   * @param {Function} handler has settled
   * @param {Role} role
   */
  watch(context, handler, role) {
    const { route } = context
    const watch = this.#watches.get(route)
    if (watch === null) return
    const suspect = { context, handler, role }
    const takesRes = handler.length >= (role === 'onError' ? 3 : 2)
    if (!takesRes) this.#warn(suspect)
    else if (watch === undefined) {
      this.#watches.set(route, { suspect, timer: setTimeout(this.#check, GRACE, route).unref() })
    } else if (!watch.suspect.context.isWaitingFor(watch.suspect.handler)) {
      watch.suspect = suspect
      watch.timer.refresh()
    }
  }

  /** @param {unknown} route */
  #check = (route) => {
    const suspect = this.#watches.get(route)?.suspect
    if (suspect === undefined) return
    if (suspect.context.isWaitingFor(suspect.handler)) this.#warn(suspect)
    else this.#watches.delete(route)
  }

  /** @param {Suspect} suspect */
  #warn({ context, role }) {
    this.#watches.set(context.route, null)
    const fault = `The ${role} of ${describeRoute(context)} has settled without replying, and the client is waiting.`
    this.#log.warn('UNODE_NO_REPLY', `${fault} ${REMEDIES[role]} If it replies later on purpose, call res.onAborted().`)
  }
}

module.exports = { MissingReplies }

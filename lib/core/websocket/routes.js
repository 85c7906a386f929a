'use strict'
// The WebSocket routes of a front end that has no routes in the engine. They come before its own handler.

const { inspect } = require('node:util')
const { codedError, invalidArgument } = require('../errors')
const { TEXT_TYPE } = require('../exchange/reply-head')
const { paramNames } = require('../server/routes')
const { resolveBehavior } = require('./behavior')
const { Handshake, faultOf } = require('./handshake')
const { SocketTable } = require('./table')
const { UpgradeRequest } = require('./upgrade-request')
const { UpgradeResponse } = require('./upgrade-response')

class SocketRoutes {
  #table = new SocketTable()
  /** @type {{ names: string[], behavior: import('./behavior').Behavior }[]} */
  #routes = []
  #report

  /** @param {(error: unknown) => void} report gets what a handler throws */
  constructor(report) {
    this.#report = report
  }

  /**
   * @param {unknown} path
   * @param {unknown} given the behaviour
   */
  add(path, given) {
    if (typeof path !== 'string') throw invalidArgument(`A route's path must be a string, not ${inspect(path)}`)
    const pattern = path === '*' ? '/*' : path
    const route = { names: paramNames(pattern), behavior: resolveBehavior(given) }
    if (!this.#table.add(pattern, this.#routes.length)) {
      throw codedError('UNODE_DUPLICATE_ROUTE', `Duplicate route WS ${pattern}: another route matches the same paths`)
    }
    this.#routes.push(route)
  }

  /**
   * False if the request is not for a WebSocket of these routes.
   * @param {import('../exchange/exchange').Exchange} exchange
   */
  serve(exchange) {
    if (!this.#table.claim(exchange)) return false
    const fault = faultOf(exchange)
    if (fault) exchange.reply(fault.status, `sec-websocket-version:13\n${TEXT_TYPE}`, fault.message)
    else this.#upgrade(exchange)
    return true
  }

  /** @param {import('../exchange/exchange').Exchange} exchange */
  async #upgrade(exchange) {
    const { names, behavior } = this.#routes[exchange.route]
    const { upgrade } = behavior.handlers
    const handshake = new Handshake(exchange, behavior, this.#report)
    try {
      if (!upgrade) return handshake.accept({ userData: {} })
      const context = { exchange, exchangeForReading: () => exchange }
      const res = new UpgradeResponse(context, handshake, this.#report)
      await upgrade(res, new UpgradeRequest(context, names), handshake)
    } catch (error) {
      exchange.reply(500, TEXT_TYPE, 'Internal Server Error')
      this.#report(error)
    }
  }
}

module.exports = { SocketRoutes }

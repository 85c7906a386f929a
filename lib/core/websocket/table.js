'use strict'
// The paths that serve WebSockets. They are kept apart from the routes of HTTP, so that both can have one path.

const { createRouteTable } = require('../server/routes')
const { asksForWebSocket } = require('./handshake')

class SocketTable {
  /** Until there is a route, a request costs nothing. @type {ReturnType<typeof createRouteTable> | null} */
  #table = null

  /**
   * False if another route matches the same paths.
   * @param {string} pattern
   * @param {number} id
   */
  add(pattern, id) {
    this.#table ??= createRouteTable()
    return this.#table.add('GET', pattern, id)
  }

  /**
   * Gives a request for a WebSocket its `route` and `rawParams` from this table. False for any other request.
   * @param {import('../exchange/exchange').Exchange} exchange
   */
  claim(exchange) {
    if (this.#table === null || !asksForWebSocket(exchange)) return false
    const { path } = exchange
    const found = this.#table.locate(path)
    if (found === null) return false
    const [id, ...offsets] = found
    exchange.route = id
    exchange.rawParams = offsets.flatMap((start, at) => (at % 2 === 0 ? path.slice(start, offsets[at + 1]) : []))
    return true
  }
}

module.exports = { SocketTable }

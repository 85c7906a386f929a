'use strict'
// The opening handshake (RFC 6455, section 4): which requests ask for one, and the reply that completes it.

const native = require('../../native')
const { codedError } = require('../errors')
const { checkField } = require('../exchange/fields')
const { Channel } = require('./channel')
const { toData } = require('./data')
const { negotiateDeflate } = require('./deflate')

const GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11'
const KEY = /^[A-Za-z0-9+/]{22}==$/
const WEBSOCKET = /(?:^|,)\s*websocket\s*(?:,|$)/i
const UPGRADE = /(?:^|,)\s*upgrade\s*(?:,|$)/i
/** Lines of a reply's head that the handshake writes itself, or that fit only a reply with a body. */
const RESERVED =
  /^(|upgrade|connection|content-(length|type)|transfer-encoding|sec-websocket-(accept|extensions|protocol)):/i

/** @typedef {import('../exchange/exchange').Exchange} Exchange */

/** @param {Exchange} exchange */
function asksForWebSocket(exchange) {
  const upgrade = exchange.header('upgrade')
  return upgrade !== undefined && WEBSOCKET.test(upgrade) && exchange.method === 'GET'
}

/**
 * What is wrong with a request that asks for a WebSocket, if anything.
 * @param {Exchange} exchange
 * @returns {{ status: number, message: string } | null}
 */
function faultOf(exchange) {
  /** @param {string} need */
  const lacking = (need, status = 400) => ({ status, message: `A WebSocket handshake needs ${need}` })
  if (exchange.version !== '1.1' || exchange.hasBody) return lacking('HTTP/1.1 and no body')
  if (!UPGRADE.test(exchange.header('connection') ?? '')) return lacking('Connection: Upgrade')
  if (exchange.header('sec-websocket-version') !== '13') return lacking('Sec-WebSocket-Version: 13', 426)
  if (!KEY.test(exchange.header('sec-websocket-key') ?? '')) return lacking('a Sec-WebSocket-Key of 16 bytes')
  return null
}

/**
 * @param {unknown} value
 * @param {string} what
 */
function textOf(value, what) {
  const data = toData(value, what)
  return typeof data === 'string' ? data : Buffer.from(data).toString('latin1')
}

/** A valid handshake that waits for its answer. It is the `context` of an `upgrade` handler. */
class Handshake {
  #exchange
  #behavior
  #report

  /**
   * @param {Exchange} exchange
   * @param {import('./behavior').Behavior} behavior
   * @param {(error: unknown) => void} report gets what the socket's handlers throw
   */
  constructor(exchange, behavior, report) {
    this.#exchange = exchange
    this.#behavior = behavior
    this.#report = report
  }

  /**
   * Switches protocols and calls `open`, unless the request is over.
   * @param {object} answer
   * @param {unknown} answer.userData
   * @param {string} [answer.head] further `name:value\n` lines, already checked
   * @param {unknown} [answer.protocols] the first is chosen; the client's own list if left out
   * @param {unknown} [answer.extensions] the offers to choose from; the client's own if left out
   */
  accept({ userData, head = '', protocols, extensions }) {
    const exchange = this.#exchange
    if (exchange.ended) return
    if (exchange.started) throw codedError('UNODE_HEADERS_SENT', 'A reply has been begun, so it is too late to upgrade')
    const given = head.split('\n').filter(Boolean)
    const chosen = given.find((line) => /^sec-websocket-protocol:/i.test(line))?.split(':')[1]
    const list = chosen ?? textOf(protocols ?? exchange.header('sec-websocket-protocol') ?? '', 'A protocol')
    const protocol = list.split(',')[0].trim()
    checkField('sec-websocket-protocol', protocol)
    const offers = textOf(extensions ?? exchange.header('sec-websocket-extensions') ?? '', 'The extensions')
    const deflate = negotiateDeflate(offers, this.#behavior.compression)

    const lines = [
      'HTTP/1.1 101 Switching Protocols',
      'Upgrade: websocket',
      'Connection: Upgrade',
      `Sec-WebSocket-Accept: ${native.sha1(exchange.header('sec-websocket-key') + GUID)}=`,
      ...(protocol ? [`Sec-WebSocket-Protocol: ${protocol}`] : []),
      ...(deflate ? [`Sec-WebSocket-Extensions: ${deflate}`] : []),
      ...given.filter((line) => !RESERVED.test(line)).map((line) => line.replace(':', ': ')),
    ]
    const { queue, handle, connectionHandle } = exchange
    const reply = `${lines.join('\r\n')}\r\n\r\n`
    const socket = native.websocketUpgrade(
      queue.attachment,
      handle,
      connectionHandle,
      reply,
      deflate,
      this.#behavior.settings,
    )
    const channel = new Channel(exchange, socket, this.#behavior, this.#report, userData)
    exchange.switchProtocols()
    channel.open()
  }
}

module.exports = { asksForWebSocket, faultOf, Handshake }

'use strict'
// The `res` of an `upgrade` handler outside an App: as much of uWebSockets.js's as accepting and refusing need.

const { ReplyHead, TEXT_TYPE, isSwitchingLine } = require('../exchange/reply-head')
const { ReplyObserver } = require('../exchange/reply-observer')
const { toData } = require('./data')
const { UwsResponse, checkListener, kContext } = require('./uws')

class UpgradeResponse extends UwsResponse {
  #head = new ReplyHead()
  #context
  #handshake
  #report

  /**
   * @param {import('./uws').UwsContext} context
   * @param {import('./handshake').Handshake} handshake
   * @param {(error: unknown) => void} report
   */
  constructor(context, handshake, report) {
    super()
    this.#context = context
    this.#handshake = handshake
    this.#report = report
  }

  get [kContext]() {
    return this.#context
  }

  /** @param {string} line as in `403 Forbidden`; 101 changes nothing */
  writeStatus(line) {
    if (!isSwitchingLine(line)) this.#head.setStatusLine(line)
    return this
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  writeHeader(name, value) {
    this.#head.add(name, String(value), false, true)
    return this
  }

  /**
   * @param {unknown} userData
   * @param {unknown} _key
   * @param {unknown} protocols
   * @param {unknown} extensions
   */
  upgrade(userData, _key, protocols, extensions) {
    this.#handshake.accept({ userData, protocols, extensions, head: this.#head.serialize('') })
  }

  /** @param {unknown} [body] */
  end(body = '') {
    this.#context.exchange.reply(this.#head.status, this.#head.serialize(TEXT_TYPE), toData(body, 'A body'))
    return this
  }

  /** @param {() => unknown} listener replaces an earlier one */
  onAborted(listener) {
    checkListener(listener)
    new ReplyObserver(this.#context.exchange, this.#report).listen((aborted) => aborted && listener())
    return this
  }
}

module.exports = { UpgradeResponse }

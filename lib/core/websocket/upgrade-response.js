'use strict'
// The `res` of an `upgrade` handler outside an App: as much of uWebSockets.js's as accepting and refusing need.

const { inspect } = require('node:util')
const { codedError, invalidArgument } = require('../errors')
const { checkField } = require('../exchange/fields')
const { toArrayBuffer, toData } = require('./data')

const TEXT_TYPE = 'content-type:text/plain; charset=utf-8\n'

class UpgradeResponse {
  #status = 200
  #reason = ''
  #head = ''
  #exchange
  #handshake
  #report

  /**
   * @param {import('../exchange/exchange').Exchange} exchange
   * @param {import('./handshake').Handshake} handshake
   * @param {(error: unknown) => void} report
   */
  constructor(exchange, handshake, report) {
    this.#exchange = exchange
    this.#handshake = handshake
    this.#report = report
  }

  /** @param {string} line as in `403 Forbidden`; 101 changes nothing */
  writeStatus(line) {
    const [, status, reason = ''] = /^(101|[2-9]\d\d)(?: (.*))?$/s.exec(line) ?? []
    if (status === undefined) {
      const message = `A status must be 101, or from 200 to 999, not ${inspect(line)}`
      throw codedError('UNODE_INVALID_STATUS', message, { type: RangeError })
    }
    checkField('status', reason)
    if (status === '101') return this
    this.#status = Number(status)
    this.#reason = reason && `:${reason}\n`
    return this
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  writeHeader(name, value) {
    const text = String(value)
    checkField(name, text)
    this.#head += `${name}:${text}\n`
    return this
  }

  /**
   * @param {unknown} userData
   * @param {unknown} _key
   * @param {unknown} protocols
   * @param {unknown} extensions
   */
  upgrade(userData, _key, protocols, extensions) {
    this.#handshake.accept({ userData, protocols, extensions, head: this.#head })
  }

  /** @param {unknown} [body] */
  end(body = '') {
    const type = /^content-type:/im.test(this.#head) ? '' : TEXT_TYPE
    this.#exchange.reply(this.#status, this.#reason + this.#head + type, toData(body, 'A body'))
    return this
  }

  close() {
    this.#exchange.abort()
    return this
  }

  /** @param {() => void} writes */
  cork(writes) {
    writes()
    return this
  }

  /** @param {() => unknown} listener replaces an earlier one */
  onAborted(listener) {
    if (typeof listener !== 'function') throw invalidArgument(`A listener must be a function, not ${inspect(listener)}`)
    const notify = () => void (async () => listener())().catch(this.#report)
    if (this.#exchange.abortReason !== null) queueMicrotask(notify)
    else this.#exchange.observer = { onDrain() {}, onClose: (aborted) => aborted && notify() }
    return this
  }

  getRemoteAddressAsText() {
    return toArrayBuffer(this.#exchange.peer?.address ?? '')
  }
}

module.exports = { UpgradeResponse, TEXT_TYPE }

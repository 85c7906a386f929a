'use strict'
// The status and headers of a reply, until its first byte.

const { inspect } = require('node:util')
const { codedError } = require('../errors')
const { checkField } = require('./fields')

const TEXT_TYPE = 'content-type:text/plain; charset=utf-8\n'
/** They describe a body, so they do not fit the error that replaces it. */
const ABOUT_BODY = /^(content-(?!security)|etag$|last-modified$|transfer-encoding$|expires$)/
/** Of all Cache-Control, only what keeps a reply out of caches is as right for an error. */
const FORBIDS_CACHING = /\bno-(store|cache)\b|^private(, *max-age=0\b.*)?$/i

/** @param {string} line */
const isSwitchingLine = (line) => /^101( |$)/.test(line)

class ReplyHead {
  status = 200
  reason = ''
  /** The name in lower case, the value, and the name as it is sent. @type {[string, string, string][] | null} */
  #fields = null

  /**
   * @param {number} status
   * @param {string} [reason]
   */
  setStatus(status, reason = '') {
    if (!Number.isInteger(status) || status < 200 || status > 999) {
      const message = `A status must be an integer from 200 to 999, not ${inspect(status)}`
      throw codedError('UNODE_INVALID_STATUS', message, { type: RangeError })
    }
    if (reason !== '') checkField('status', reason)
    this.status = status
    this.reason = reason
  }

  /** @param {string} line as in `404 Not Found` */
  setStatusLine(line) {
    const [, status, reason] = /^(\d{3})(?: (.*))?$/s.exec(line) ?? []
    this.setStatus(status === undefined ? /** @type {any} */ (`${line}`) : Number(status), reason)
  }

  /**
   * @param {string} name
   * @param {unknown} value an array gives a line for each item
   * @param {boolean} replaces
   * @param {boolean} [keepsCase] or the name is sent in lower case
   */
  add(name, value, replaces, keepsCase = false) {
    const values = (Array.isArray(value) ? value : [value]).map((item) => {
      if (item === undefined || item === null) {
        throw codedError('UNODE_INVALID_HEADER', `The value of ${name} is ${item}`, { type: TypeError })
      }
      const text = String(item)
      checkField(name, text)
      return text
    })
    const key = name.toLowerCase()
    if (replaces && key !== 'set-cookie') this.remove(key)
    this.#fields ??= []
    for (const text of values) this.#fields.push([key, text, keepsCase ? name : key])
  }

  /** @param {string} key in lower case */
  get(key) {
    const values = this.#fields?.filter(([name]) => name === key).map(([, value]) => value)
    return values?.length ? values.join(', ') : undefined
  }

  /** @param {string} key in lower case */
  remove(key) {
    this.#fields &&= this.#fields.filter(([name]) => name !== key)
  }

  copy() {
    const copy = new ReplyHead()
    copy.status = this.status
    copy.reason = this.reason
    copy.#fields = this.#fields && [...this.#fields]
    return copy
  }

  /** @param {number} status */
  resetForError(status) {
    this.setStatus(status)
    this.#fields &&= this.#fields.filter(([name, value]) =>
      name === 'cache-control' ? FORBIDS_CACHING.test(value) : !ABOUT_BODY.test(name),
    )
  }

  /**
   * The lines that cross to the engine.
   * @param {string} typeLine stands in if no Content-Type is set
   */
  serialize(typeLine) {
    let lines = this.reason === '' ? '' : `:${this.reason}\n`
    let hasType = this.status === 204 || this.status === 304
    if (this.#fields !== null) {
      for (const field of this.#fields) {
        lines += `${field[2]}:${field[1]}\n`
        hasType ||= field[0] === 'content-type'
      }
    }
    return hasType ? lines : lines + typeLine
  }
}

module.exports = { ReplyHead, TEXT_TYPE, isSwitchingLine }

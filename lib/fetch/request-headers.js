'use strict'
// The headers of an incoming Request. Reading searches the engine's header text; the first change
// builds real Headers, which answer from then on.

const { isFieldName } = require('../core/exchange/fields')
const { RealHeaders, imitate } = require('../core/web/builtins')

/** @type {(headers: RequestHeaders) => any} */
let realOf

class RequestHeaders {
  /** @type {Headers | null} */
  #real = null
  #head

  /** @param {import('../core/exchange/request-head').RequestHead} head */
  constructor(head) {
    this.#head = head
  }

  /** @param {string} name */
  get(name) {
    if (this.#real === null && typeof name === 'string') {
      const value = this.#head.header(name)
      if (value !== undefined) return value
      if (isFieldName(name)) return null
    }
    // biome-ignore lint/complexity/noArguments: Node's error tells a missing argument from undefined
    return realOf(this).get(...arguments)
  }

  /** @param {string} name */
  has(name) {
    if (this.#real === null && typeof name === 'string' && isFieldName(name)) {
      return this.#head.header(name) !== undefined
    }
    // biome-ignore lint/complexity/noArguments: as above
    return realOf(this).has(...arguments)
  }

  /**
   * @param {(value: string, name: string, headers: unknown) => void} callback
   * @param {unknown} [self]
   */
  forEach(callback, self = undefined) {
    // biome-ignore lint/complexity/noArguments: as above
    if (typeof callback !== 'function') return realOf(this).forEach(...arguments)
    for (const [name, value] of realOf(this)) callback.call(self, value, name, this)
  }

  static {
    realOf = (headers) => {
      if (headers.#real !== null) return headers.#real
      const real = new RealHeaders()
      headers.#head.forEachHeader((name, value) => real.append(name, value))
      headers.#real = real
      return real
    }
  }
}

imitate(RequestHeaders, RealHeaders, (key, { get, value }) => {
  if (get) {
    return {
      /** @this {RequestHeaders} */
      get() {
        return realOf(this)[key]
      },
    }
  }
  if (typeof value !== 'function') return undefined
  /**
   * @this {RequestHeaders}
   * @param {unknown[]} args
   */
  function forward(...args) {
    return value.apply(realOf(this), args)
  }
  return { value: Object.defineProperties(forward, { name: { value: value.name }, length: { value: value.length } }) }
})
Object.defineProperty(RequestHeaders.prototype, 'constructor', { value: RealHeaders })

module.exports = { RequestHeaders }

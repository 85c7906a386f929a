'use strict'
// A handshake that waits for `SNICallback`. It is answered at most once, and nothing that the
// callback throws or gives reaches further than that one client.

const native = require('../../native')
const { findField } = require('../exchange/fields')
const { loadChosen } = require('./material')
const { kNode } = require('./options')

/**
 * The keys and chains of each context, or what is wrong with it. They are checked against the server's
 * options, which a renewal replaces.
 * @type {WeakMap<object, WeakMap<object, ReturnType<typeof loadChosen> | Error>>}
 */
const loadedUnder = new WeakMap()

/** For having the engine check keys alone. */
const PLAIN = { looksUpNames: false, tls12: true, tls13: true, prefersOwnOrder: false, handshakeTimeout: 0 }

class NameLookup {
  #attachment
  #number
  #tls
  #report
  #isAnswered = false

  /**
   * @param {number} attachment
   * @param {number} number the engine's
   * @param {string} facts the connection's
   * @param {import('./options').Tls} tls
   * @param {(error: unknown) => void} report
   */
  constructor(attachment, number, facts, tls, report) {
    this.#attachment = attachment
    this.#number = number
    this.#tls = tls
    this.#report = report
    this.facts = facts
    this.followsNode = tls[kNode]?.followsNode === true
    this.name = findField(facts, '\nname:', 0) ?? ''
  }

  /** The callback may refuse any name without a word in the log, since clients choose the names. */
  run() {
    this.call(undefined, (error, context, isThrown) => {
      if (isThrown) this.#report(error)
      if (error || isThrown || this.serve(context)) this.refuse()
    })
  }

  /**
   * @param {unknown} self the callback's `this`
   * @param {(error: unknown, context: unknown, isThrown: boolean) => void} onOutcome
   */
  call(self, onOutcome) {
    /** @type {typeof onOutcome} */
    const settle = (error, context, isThrown) => {
      if (!this.#isAnswered) onOutcome(error, context, isThrown)
      else if (isThrown) this.#report(error)
    }
    const { SNICallback = (_name, callback) => callback(null) } = this.#tls
    try {
      const result = SNICallback.call(self, this.name, (error, context) => settle(error, context, false))
      if (result instanceof Promise) result.catch((error) => settle(error, undefined, true))
    } catch (error) {
      settle(error, undefined, true)
    }
  }

  /**
   * Answers with `context`, or else gives the reason why the engine cannot serve it.
   * @param {unknown} context nothing stands for the server's own certificates
   * @param {(error: Error) => void} report hears that reason once for each context
   */
  serve(context, report = this.#report) {
    const loaded = loadedUnder.get(this.#tls) ?? new WeakMap()
    loadedUnder.set(this.#tls, loaded)
    let identities = context ? loaded.get(Object(context)) : []
    if (identities === undefined) {
      try {
        identities = loadChosen(this.#tls, context, this.name)
        native.renewTls(0, { ...PLAIN, identities })
      } catch (error) {
        identities = /** @type {Error} */ (error)
        report(identities)
      }
      loaded.set(Object(context), identities)
    }
    if (!Array.isArray(identities)) return identities
    this.#isAnswered = true
    native.serveName(this.#attachment, this.#number, identities)
    return undefined
  }

  /** Has the client given to the front end's `onReleased`. */
  release() {
    this.#isAnswered = true
    native.releaseName(this.#attachment, this.#number)
  }

  refuse() {
    this.#isAnswered = true
    native.refuseName(this.#attachment, this.#number)
  }
}

module.exports = { NameLookup }

'use strict'
// A router's `mergeParams` option, and Express 5's `param` callbacks, whose runner it keeps private.

/** @import { Next, Params, Request, Router } from './shapes' */
/** @typedef {Record<string, { given: unknown, value: unknown, error: unknown }>} ParamOutcomes */

/** @param {Params} params */
function countNumbered(params) {
  let count = 0
  while (count in params) count++
  return count
}

/**
 * Numbered parameters continue where the parent's stop.
 * @param {Params} own
 * @param {Params | undefined} parent
 */
function withParentParams(own, parent) {
  if (typeof parent !== 'object' || parent === null) return own
  const merged = Object.assign({}, parent, own)
  if (!(0 in own && 0 in parent)) return merged
  const offset = countNumbered(parent)
  const count = countNumbered(own)
  for (let index = 0; index < offset; index++) merged[index] = parent[index]
  for (let index = 0; index < count; index++) merged[offset + index] = own[index]
  return merged
}

/**
 * Passes a rejection of what a handler returned to `next`.
 * @param {any} returned
 * @param {Next} next
 */
function forwardRejection(returned, next) {
  if (typeof returned?.then !== 'function') return
  returned.then(undefined, (/** @type {unknown} */ error) => next(error || new Error('Rejected promise')))
}

/**
 * A name's callbacks run once for each value in a pass through the router; later layers get the outcome.
 * @param {Router} router
 * @param {string[]} names
 * @param {ParamOutcomes} outcomes
 * @param {Request} req
 * @param {unknown} res
 * @param {Next} done
 */
function runParamCallbacks(router, names, outcomes, req, res, done) {
  let nameIndex = 0
  nextName()

  /** @param {unknown} [error] */
  function nextName(error) {
    if (error || nameIndex === names.length) return done(error)
    const name = names[nameIndex++]
    const given = req.params[name]
    const callbacks = router.params[name]
    if (given === undefined || !callbacks) return nextName()

    const earlier = outcomes[name]
    if (earlier && (earlier.given === given || (earlier.error && earlier.error !== 'route'))) {
      req.params[name] = earlier.value
      return nextName(earlier.error)
    }
    /** @type {ParamOutcomes[string]} */
    const outcome = { given, value: given, error: null }
    outcomes[name] = outcome
    let callbackIndex = 0
    nextCallback()

    /** @param {unknown} [failure] */
    function nextCallback(failure) {
      const callback = callbacks[callbackIndex++]
      outcome.value = req.params[name]
      if (failure) outcome.error = failure
      if (failure || !callback) return nextName(failure)
      try {
        forwardRejection(callback(req, res, nextCallback, given, name), nextCallback)
      } catch (thrown) {
        nextCallback(thrown)
      }
    }
  }
}

module.exports = { withParentParams, runParamCallbacks, forwardRejection }

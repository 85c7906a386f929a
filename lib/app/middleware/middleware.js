'use strict'
// `middleware(fn)`: middleware that gives its findings by returning them.

const { inspect, types } = require('node:util')
const { invalidArgument } = require('../../core/errors')
const { setOwn } = require('../request/url')
const { isThenable, isWebResponse } = require('../response/payload')
const { kContext } = require('../symbols')

/**
 * @typedef {import('../request/request').Request} Request
 * @typedef {import('../response/response').Response} Response
 */

/**
 * @param {Record<string, unknown>} locals
 * @param {object} found may be parsed from what a client sent
 */
function merge(locals, found) {
  if (!Object.hasOwn(found, '__proto__')) Object.assign(locals, found)
  else for (const [name, value] of Object.entries(found)) setOwn(locals, name, value)
}

/**
 * Whatever might be meant as a refusal, such as `false`, stops the chain.
 * @param {import('../request-context').RequestContext} context
 * @param {unknown} value
 * @param {number} statusBefore
 * @param {() => void} next
 */
function proceed(context, value, statusBefore, next) {
  const { req, res, exchange } = context
  // Under a test runner's sandbox, Node's own errors are of another realm.
  if (value instanceof Error || types.isNativeError(value)) throw value
  if (isWebResponse(value)) return void res.send(value)
  if (exchange.started || exchange.ended || context.isPiping) return
  const { status } = context.head
  if (status >= 300 && (value === res || status !== statusBefore)) {
    throw invalidArgument(`middleware() called res.status(${status}), which sends nothing: add .end(), or throw`)
  }
  if (value !== undefined && value !== null && value !== res) {
    if (typeof value !== 'object' || Symbol.iterator in value) {
      const shown = inspect(value, { depth: 0, maxStringLength: 40, maxArrayLength: 3 })
      throw invalidArgument(`middleware() must return an object for req.locals, or nothing, not ${shown}`)
    }
    merge(req.locals, value)
  }
  next()
}

/**
 * @param {(req: Request, res: Response) => unknown} fn
 * @returns {import('../request-context').Handler}
 */
function middleware(fn) {
  if (typeof fn !== 'function') throw invalidArgument(`middleware() needs a function, not ${inspect(fn)}`)
  if (fn.length > 2) throw invalidArgument('The function of middleware() gets no `next`: the chain goes on by itself')
  return (req, res, next) => {
    const context = req[kContext]
    const { status } = context.head
    const result = fn(req, res)
    if (!isThenable(result)) return proceed(context, result, status, next)
    // Returning the promise would have the context chain a second one to it.
    result.then(
      (value) => {
        try {
          proceed(context, value, status, next)
        } catch (error) {
          context.fail(error)
        }
      },
      (error) => context.fail(error),
    )
    return res
  }
}

module.exports = { middleware }

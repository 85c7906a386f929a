'use strict'
// The `catch async errors` setting, which gives Express 4 what Express 5 always does. Layers get
// methods of their own, so that it holds whoever dispatches them, and Express's classes stay as they are.

const { forwardRejection } = require('./params')

/** @import { Layer, Next, ParamCallback, Request, Router } from './shapes' */

const SETTING = 'catch async errors'

/** No layer is touched until some app has asked. */
const rejections = { areWanted: false }

/** @type {WeakSet<ParamCallback>} */
const guardedCallbacks = new WeakSet()

/** @param {Request} req */
const catches = (req) => Boolean(req.app?.get(SETTING))

/**
 * @param {Function} handler
 * @param {unknown[]} args
 * @param {Next} next
 */
function run(handler, args, next) {
  try {
    forwardRejection(handler(...args), next)
  } catch (error) {
    next(error)
  }
}

/** @type {Pick<Layer, 'handle_request' | 'handle_error'> & ThisType<Layer>} */
const GUARDS = {
  handle_request(req, res, next) {
    this.route?.stack.forEach(guardLayer)
    if (this.handle.length <= 3 && catches(req)) run(this.handle, [req, res, next], next)
    else Object.getPrototypeOf(this).handle_request.call(this, req, res, next)
  },
  handle_error(error, req, res, next) {
    if (this.handle.length === 4 && catches(req)) run(this.handle, [error, req, res, next], next)
    else Object.getPrototypeOf(this).handle_error.call(this, error, req, res, next)
  },
}

/** @param {Layer} layer */
function guardLayer(layer) {
  if (!Object.hasOwn(layer, 'handle_request')) Object.assign(layer, GUARDS)
}

/** @param {Router} router */
function guardParamCallbacks({ params }) {
  for (const name in params) {
    params[name].forEach((callback, index, callbacks) => {
      if (guardedCallbacks.has(callback)) return
      callbacks[index] = (req, res, next, value, key) => {
        const returned = callback(req, res, next, value, key)
        if (catches(req)) forwardRejection(returned, next)
      }
      guardedCallbacks.add(callbacks[index])
    })
  }
}

module.exports = { SETTING, rejections, guardLayer, guardParamCallbacks }

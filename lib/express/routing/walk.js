'use strict'
// One request's pass through one router. It visits the layers that Express would, in the same
// order, and skips those that the index rules out. Matching and calling are left to the layers'
// own methods, which is where monitoring agents hook in.

const { setImmediate } = require('node:timers')
const { metering } = require('../../core/monitor')
const { runParamCallbacks, withParentParams } = require('./params')
const { noteMount, notePattern } = require('./patterns')
const { guardLayer, rejections } = require('./rejections')
const { noteError, noteRoute } = require('./tracing')
const { watchOf } = require('./watched-stack')

/** @import { ExpressAdapter, Layer, Match, Next, Request, Router } from './shapes' */

/** Express unwinds the call stack every 100 layers. A layer takes half as many frames here. */
const MAX_NESTED_CALLS = 200
/** @type {number[]} */
const NO_CANDIDATES = []

class RouterWalk {
  /**
   * @param {ExpressAdapter} adapter
   * @param {Router} router
   * @param {Request} req whose URL starts with a slash
   * @param {unknown} res
   * @param {Next} exit
   */
  constructor(adapter, router, req, res, exit) {
    this.adapter = adapter
    this.router = router
    this.req = req
    this.res = res
    this.exit = exit
    this.watch = watchOf(router.stack)
    this.stack = this.watch?.layers ?? router.stack
    this.index = adapter.indexOf(router, this.stack)
    /** The first layer that has not been considered. */
    this.position = 0
    /** @type {string | null} what `candidates` were looked up for */
    this.path = null
    this.candidates = NO_CANDIDATES
    this.cursor = 0
    this.depth = 0
    /** What was cut from `req.url` for the running middleware. */
    this.mountPath = ''
    this.addedSlash = false
    /** @type {import('./params').ParamOutcomes | null} */
    this.paramOutcomes = null
    this.outerBaseUrl = req.baseUrl
    this.outerNext = req.next
    this.outerParams = req.params
    /** @type {Next} */
    this.next = this.advance.bind(this)
  }

  start() {
    const { req } = this
    req.next = this.next
    req.baseUrl = this.outerBaseUrl || ''
    req.originalUrl ||= req.url
    this.advance()
  }

  /** @param {unknown} [signal] an error, 'route' or 'router' */
  advance(signal) {
    const { req, adapter } = this
    let error = signal === 'route' ? null : signal
    if (this.mountPath !== '') this.unmount()
    if (error === 'router') return void setImmediate(leave, this, null)
    if (error) noteError(req, error)
    if (this.position >= this.stack.length) return void setImmediate(leave, this, error)
    if (++this.depth > MAX_NESTED_CALLS) return void setImmediate(resume, this, signal)

    const path = pathOf(adapter, req)
    if (path == null) return leave(this, error)

    for (let layer = this.nextCandidate(path); layer !== undefined; layer = this.nextCandidate(path)) {
      let found
      try {
        found = layer.match(path)
      } catch (malformed) {
        error ||= malformed
      }
      if (!found) continue
      const { route } = layer
      if (route) {
        if (error) continue
        const { method } = req
        const handles = adapter.isExpress4 ? route._handles_method(method) : route._handlesMethod(method)
        if (!handles && method !== 'HEAD') continue
        req.route = route
        noteRoute(req)
        if (metering.isOn) notePattern(req)
      }

      const match = found === true ? layer : found
      req.params = this.router.mergeParams ? withParentParams(match.params, this.outerParams) : match.params
      if (match.keys?.length > 0) this.enterAfterParams(layer, match, path, error)
      else this.enter(layer, match.path, path, error)
      this.depth = 0
      return
    }
    leave(this, error)
  }

  /**
   * Applications edit their stacks at any time, so every layer that is passed over must be known
   * to be the one that was indexed.
   * @param {string} path
   * @returns {Layer | undefined}
   */
  nextCandidate(path) {
    const { stack, position, watch } = this
    if (path !== this.path) this.lookUp(path)
    const isPastLast = this.cursor >= this.candidates.length
    const end = isPastLast ? stack.length : this.candidates[this.cursor] + 1
    if (!(watch ? this.index.agreesWith(watch) : this.index.agrees(stack, position, end))) {
      this.index = this.adapter.reindex(this.router, stack)
      this.path = null
      return this.nextCandidate(path)
    }
    this.position = end
    this.cursor++
    return isPastLast ? undefined : stack[end - 1]
  }

  /** @param {string} path */
  lookUp(path) {
    const candidates = this.index.candidatesFor(path)
    let cursor = 0
    while (cursor < candidates.length && candidates[cursor] < this.position) cursor++
    this.path = path
    this.candidates = candidates
    this.cursor = cursor
  }

  /**
   * @param {Layer} layer
   * @param {Match} match
   * @param {string} path
   * @param {unknown} error
   */
  enterAfterParams(layer, { keys, path: matched }, path, error) {
    const { router, req, res } = this
    /** @type {Next} */
    const proceed = (failure) => (failure ? this.advance(error || failure) : this.enter(layer, matched, path, error))
    this.paramOutcomes ??= {}
    if (this.adapter.isExpress4) router.process_params(layer, this.paramOutcomes, req, res, proceed)
    else runParamCallbacks(router, keys, this.paramOutcomes, req, res, proceed)
  }

  /**
   * @param {Layer} layer
   * @param {string} matched the part of `path` that the layer matched
   * @param {string} path
   * @param {unknown} error
   */
  enter(layer, matched, path, error) {
    const { req, res, next } = this
    if (matched !== '' && !layer.route) {
      if (!this.mount(matched, path)) return this.advance(error)
      if (metering.isOn) noteMount(req, this.outerBaseUrl, layer, matched)
    }
    if (this.adapter.isExpress4) {
      if (rejections.areWanted) guardLayer(layer)
      if (error) layer.handle_error(error, req, res, next)
      else layer.handle_request(req, res, next)
    } else if (error) layer.handleError(error, req, res, next)
    else layer.handleRequest(req, res, next)
  }

  /**
   * Moves the matched part from `req.url` to `req.baseUrl`, unless it is not a whole prefix.
   * @param {string} matched
   * @param {string} path
   */
  mount(matched, path) {
    if (!path.startsWith(matched)) return false
    const following = path.length > matched.length ? path[matched.length] : '/'
    if (following !== '/' && !(following === '.' && this.adapter.isExpress4)) return false
    const { req } = this
    const rest = req.url.slice(matched.length)
    this.mountPath = matched
    this.addedSlash = !rest.startsWith('/')
    req.url = this.addedSlash ? `/${rest}` : rest
    req.baseUrl = (this.outerBaseUrl || '') + (matched.endsWith('/') ? matched.slice(0, -1) : matched)
    return true
  }

  unmount() {
    const { req, mountPath } = this
    const { url } = req
    const dropsSlash =
      this.addedSlash &&
      (!this.adapter.keepsRewrittenSlash ||
        url === '/' ||
        url.startsWith('/?') ||
        (mountPath.endsWith('/') && url.startsWith('/')))
    req.url = mountPath + url.slice(dropsSlash ? 1 : 0)
    req.baseUrl = this.outerBaseUrl || ''
    this.mountPath = ''
  }
}

/**
 * @param {ExpressAdapter} adapter
 * @param {Request} req
 */
function pathOf(adapter, req) {
  try {
    return adapter.parseUrl(req)?.pathname
  } catch {
    return undefined
  }
}

/**
 * @param {RouterWalk} walk
 * @param {unknown} signal
 */
function resume(walk, signal) {
  walk.depth = 0
  walk.advance(signal)
}

/**
 * @param {RouterWalk} walk
 * @param {unknown} error
 */
function leave({ req, exit, outerBaseUrl, outerNext, outerParams }, error) {
  req.baseUrl = outerBaseUrl
  req.next = outerNext
  req.params = outerParams
  exit(error)
}

module.exports = { RouterWalk }

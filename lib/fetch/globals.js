'use strict'
// Replacing the globals. `Response` becomes the light class. `Request` and `fetch` stay Node's, behind
// a proxy that converts an IncomingRequest to a real one, since Node reads a Request's private fields.

const { RealRequest, RealResponse } = require('../core/web/builtins')
const { dropHopByHop, isFetched, noteFetched } = require('../core/web/fetched')
const { shareContext, isIncomingRequest, toRealRequest, contextOf } = require('./request')
const { LightResponse } = require('./response')

/**
 * Node links a copy's signal to the original's weakly, so a Request in between must not be collected.
 * @type {WeakMap<object, object>}
 */
const madeFrom = new WeakMap()
let isInstalled = false

/** @param {unknown} value */
const hasContext = (value) => value instanceof RealRequest && contextOf(value) !== undefined

/** @type {typeof Request} */
const AcceptingRequest = new Proxy(RealRequest, {
  construct(target, args, newTarget) {
    const [input, init] = args
    if (isIncomingRequest(input)) args[0] = toRealRequest(input)
    const request = Reflect.construct(target, args, newTarget === AcceptingRequest ? target : newTarget)
    const original = [input, init].find(hasContext)
    if (original === undefined) return request
    madeFrom.set(request, original === input ? args[0] : original)
    return shareContext(request, original)
  },
})

/**
 * @param {typeof fetch} realFetch
 * @returns {typeof fetch}
 */
function acceptingFetch(realFetch) {
  /** @param {any[]} args */
  const forward = async ([input, init]) => {
    const request = new AcceptingRequest(input, init)
    // These headers concern the client's connection, and Node refuses to send most of them.
    dropHopByHop(request.headers)
    request.headers.delete('expect')
    const response = await realFetch(request)
    madeFrom.set(response.body ?? response, request)
    return response
  }
  /** @param {Response} response */
  const note = (response) => {
    if (response instanceof RealResponse && isFetched(response)) noteFetched(response)
    return response
  }
  return new Proxy(realFetch, {
    apply(target, self, args) {
      const answer = args.some(hasContext) ? forward(args) : Reflect.apply(target, self, args)
      return answer instanceof Promise ? answer.then(note) : answer
    },
  })
}

/** They stay for the life of the thread, as objects of the new classes may outlive any server. */
function installGlobals() {
  if (isInstalled) return
  isInstalled = true
  const replacements = { Request: AcceptingRequest, Response: LightResponse, fetch: acceptingFetch(globalThis.fetch) }
  for (const [name, value] of Object.entries(replacements)) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true })
  }
  // So that `request.constructor === Request` for every one, whoever made it.
  Object.defineProperty(RealRequest.prototype, 'constructor', { value: AcceptingRequest })
  Object.defineProperty(RealResponse.prototype, 'constructor', { value: LightResponse })
}

module.exports = { installGlobals }

'use strict'
// Leaving one server to Node's own code, when the engine cannot do what Node would.
//
// Every server is constructed by Node first, so it only has to stop using the methods that lead to
// the engine. It keeps its identity and its listeners, and never goes back.

const fs = require('node:fs')
const { Server: NetServer } = require('node:net')
const { kHandle, kListenOnHandle, kPipeName } = require('../core/node-internals')
const { clusterWorker } = require('../core/server/cluster')
const { invalidOption } = require('../core/options')
const { flagOf, preset } = require('../core/preset')
const { nextTick } = require('../core/timers')

const UV_TCP_IPV6ONLY = 1

/**
 * @typedef {import('./server').EngineServer} EngineServer
 *
 * @typedef {object} Standing
 * @property {string[]} needs what the program asked for that only the engine has
 * @property {() => import('./server-state').ServerState | undefined} state
 * @property {any[] | null} listenArgs of the `listen` that the engine was given, until `close`
 * @property {string | null} reason
 * @property {boolean} isLeft lags behind `reason` while the engine is about to listen
 */

/** @type {WeakMap<object, Standing>} */
const standings = new WeakMap()

/**
 * Comes before anything else is done with a server that Node has constructed.
 * @param {EngineServer} server
 * @param {object | undefined} engineOptions
 * @param {Standing['state']} state
 */
function enrol(server, engineOptions, state) {
  const needs = Object.entries(engineOptions ?? {})
    .filter(([, value]) => value !== undefined)
    .map(([name]) => `"engine.${name}"`)
  needs.push(...Object.keys(preset).map((name) => `${flagOf(name)} in UNODE_OPTIONS`))
  standings.set(server, { needs, state, listenArgs: null, reason: null, isLeft: false })
}

/** @param {object} server */
const standingOf = (server) => /** @type {Standing} */ (standings.get(server))

/**
 * Why Node serves this server, or `null` if the engine does.
 * @param {object} server
 */
const reasonLeft = (server) => standings.get(server)?.reason ?? null

/** @param {object} server */
const needsEngine = (server) => standingOf(server).needs.length > 0

/**
 * @param {string} reason
 * @param {string[]} needs
 */
const conflict = (reason, needs) =>
  invalidOption(`${reason}, so only Node's own code can serve this server. But ${needs.join(', ')} needs the engine`)

/**
 * From now on the server cannot step aside. Throws if it has.
 * @param {object} server
 * @param {string} need
 */
function requireEngine(server, need) {
  const { reason, needs } = standingOf(server)
  if (reason !== null) throw conflict(reason, [need])
  if (!needs.includes(need)) needs.push(need)
}

/**
 * Leaves the server to Node with a warning, at any time. Throws instead if it also needs the engine.
 * @param {EngineServer} server
 * @param {string} reason a sentence without its full stop, such as `The engine has no "blockList"`
 */
function stepAside(server, reason) {
  const standing = standingOf(server)
  if (standing.reason !== null) return
  if (standing.needs.length > 0) throw conflict(reason, standing.needs)
  standing.reason = reason
  process.emitWarning(`${reason}, so Node's own code serves this server.`, { code: 'UNODE_LEFT_ON_NODE' })
  if (standing.state()?.engine.address) moveListener(server, standing)
  else if (standing.listenArgs === null || server.listening) standing.isLeft = true
  else server.prependOnceListener('listening', () => standing.isLeft || moveListener(server, standing))
}

/**
 * Has Node listen where the engine did. The engine's connections finish their requests.
 * @param {EngineServer} server
 * @param {Standing} standing
 */
function moveListener(server, standing) {
  const state = standing.state()
  const bound = state?.engine.address
  standing.isLeft = true
  if (!state || !bound) return
  if (state.isForeign) return void state.stopListening()
  const { path, host, port } = bound
  const { ipv6Only, backlog, exclusive } = Object(standing.listenArgs?.[0])
  const mode = path && fs.statSync(path, { throwIfNoEntry: false })?.mode

  server[kHandle]?.close()
  server[kHandle] = null

  // Other workers may have bound the port with `reusePort`.
  if (!exclusive && clusterWorker()) {
    return void NetServer.prototype.listen.call(server, { ipv6Only, backlog, ...(path ? { path } : { host, port }) })
  }
  // `listen` would leave the address unknown for a tick, and emit `listening` again. This binds at
  // once, and the tick that it queues says nothing while the handle is hidden.
  /** @type {unknown} */
  let handle = null
  nextTick(() => {
    handle = server[kHandle]
    server[kHandle] = null
  })
  if (path) {
    server[kPipeName] = path
    server[kListenOnHandle](path, -1, -1, backlog)
  } else {
    server[kListenOnHandle](host, port, host.includes(':') ? 6 : 4, backlog, undefined, ipv6Only ? UV_TCP_IPV6ONLY : 0)
  }
  nextTick(() => {
    server[kHandle] = handle
  })
  if (path && mode && server[kHandle]) fs.chmodSync(path, mode)
}

/**
 * The descriptors of `members`, each of which gives way to Node's of that name on a server that has stepped aside.
 * @param {object} members
 * @param {any} base Node's prototype
 */
function unlessLeft(members, base) {
  const descriptors = Object.getOwnPropertyDescriptors(members)
  for (const [name, descriptor] of Object.entries(descriptors)) {
    if (!(name in base)) continue
    const { get, value } = descriptor
    if (get) {
      descriptor.get = function () {
        return standings.get(this)?.isLeft ? Reflect.get(base, name, this) : get.call(this)
      }
    } else if (typeof value === 'function') {
      descriptor.value = function (/** @type {any[]} */ ...args) {
        const standing = standings.get(this)
        if (name === 'listen' && standing?.reason) standing.isLeft = true
        if (name === 'closeAllConnections' && standing?.isLeft) standing.state()?.engine.destroyConnections()
        if (standing?.isLeft) return base[name].apply(this, args)
        const result = value.apply(this, args)
        if (standing && (name === 'listen' || name === 'close')) standing.listenArgs = name === 'listen' ? args : null
        return result
      }
    }
  }
  return descriptors
}

module.exports = { enrol, stepAside, reasonLeft, needsEngine, requireEngine, unlessLeft }

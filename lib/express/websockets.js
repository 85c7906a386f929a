'use strict'
// Native WebSockets on an app. Its `listen` serves them ahead of Express, so no middleware sees a handshake.

const { codedError } = require('../core/errors')
const { SocketRoutes } = require('../core/websocket/routes')
const { countSubscribers, publish } = require('../core/websocket/topics')
const { serveSockets } = require('../http/internal')
const { requireEngine } = require('../http/step-aside')

/** @type {WeakMap<object, (server: import('node:http').Server) => void>} */
const attachers = new WeakMap()

const NEED = 'app.websocket()'

function refuseMounted() {
  throw codedError('UNODE_INVALID_ROUTE', 'WebSocket routes belong on the app that listens, not on a mounted one')
}

/** @param {any} app gets `websocket`, `publish`, `numSubscribers` and `uwsApp` */
function addWebSockets(app) {
  const routes = new SocketRoutes((error) => console.error(error))
  /** @type {Set<import('../core/server').Server>} */
  const engines = new Set()
  /** @type {Set<import('node:http').Server>} */
  const servers = new Set()
  let hasRoutes = false
  attachers.set(app, (server) => {
    if (hasRoutes) requireEngine(server, NEED)
    const engine = serveSockets(server, routes)
    const add = () => {
      engines.add(engine)
      servers.add(server)
    }
    add()
    server.prependListener('listening', add).on('close', () => {
      engines.delete(engine)
      servers.delete(server)
    })
  })

  /**
   * @param {unknown} path
   * @param {unknown} behavior
   */
  app.websocket = (path, behavior) => {
    if (app.parent) refuseMounted()
    for (const server of servers) requireEngine(server, NEED)
    routes.add(path, behavior)
    hasRoutes = true
    if (!app.listeners('mount').includes(refuseMounted)) app.on('mount', refuseMounted)
    return app
  }

  /** @param {[topic: unknown, message: unknown, isBinary?: boolean, compress?: boolean]} args */
  app.publish = (...args) => {
    let reached = false
    for (const { queue } of engines) reached = publish(queue, args[0], args[1], args[2], args[3]) || reached
    return reached
  }

  /** @param {unknown} topic */
  app.numSubscribers = (topic) => [...engines].reduce((sum, { queue }) => sum + countSubscribers(queue, topic), 0)

  const { websocket } = app
  app.uwsApp = {
    /** @param {[path: unknown, behavior: unknown]} route */
    ws(...route) {
      websocket(...route)
      return this
    },
    publish: app.publish,
    numSubscribers: app.numSubscribers,
  }
}

/**
 * @param {object} app
 * @param {import('node:http').Server} server
 */
const attachWebSockets = (app, server) => attachers.get(app)?.(server)

module.exports = { addWebSockets, attachWebSockets }

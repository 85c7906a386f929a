'use strict'
// Starts a server that listens on loopback at the port in PORT.

const { once } = require('node:events')
const net = require('node:net')
const { setTimeout: sleep } = require('node:timers/promises')
const { launch } = require('./programs')

const HOST = '127.0.0.1'
const START_TIMEOUT = 30_000

/** @typedef {{ pid: number, port: number, origin: string, startMs: number, stop(): Promise<unknown> }} Server */

async function freePort() {
  const probe = net.createServer().listen(0, HOST)
  await once(probe, 'listening')
  const { port } = /** @type {net.AddressInfo} */ (probe.address())
  await once(probe.close(), 'close')
  return port
}

/** @param {number} port */
async function accepts(port) {
  const socket = net.connect(port, HOST)
  const connected = await once(socket, 'connect').then(Boolean, () => false)
  socket.destroy()
  return connected
}

/**
 * Resolves once the server accepts connections. A pinned server has one core, which the load does not use.
 * @param {string[]} command
 * @param {{ env?: NodeJS.ProcessEnv, pinned?: boolean }} [options]
 * @returns {Promise<Server>}
 */
async function startServer(command, { env, pinned = true } = {}) {
  const port = await freePort()
  const began = performance.now()
  const { pid, ended, kill } = launch(command, {
    core: pinned ? 'server' : undefined,
    env: { NODE_ENV: 'production', PORT: String(port), ...env },
  })
  const stop = () => {
    kill()
    return ended
  }
  let failure = ''
  ended.then((reason) => (failure = reason ?? 'ended without listening'))
  while (!(await accepts(port))) {
    if (performance.now() - began > START_TIMEOUT) await stop().then(() => (failure = 'did not listen in time'))
    if (failure) throw new Error(failure)
    await sleep(2)
  }
  return { pid, port, origin: `http://${HOST}:${port}`, startMs: performance.now() - began, stop }
}

module.exports = { startServer }

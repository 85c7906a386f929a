'use strict'

const { once } = require('node:events')
const fs = require('node:fs')
const net = require('node:net')
const { setTimeout: sleep } = require('node:timers/promises')
const { checkAnswer } = require('../harness/answer')
const { onNode, ours } = require('../harness/contenders')
const { startServer } = require('../harness/server')
const { settings } = require('../harness/settings')
const { progress } = require('../harness/turns')
const { hello } = require('../servers')

const CONNECTIONS = 10_000
const OPENED_TOGETHER = 100
const QUIET_MS = 2000

const servers = [
  ours('unode-rs', 'patient.js'),
  ours('unode-rs, 2 threads', 'patient.js', { THREADS: '2' }),
  ours('unode-rs/fetch', 'patient.js', { ENTRY: 'unode-rs/fetch' }),
  ours('unode-rs/http', 'patient.js', { ENTRY: 'unode-rs/http' }),
  onNode('node:http', 'patient.js', { ENTRY: 'node:http' }),
]

/** @param {number} pid */
const residentBytes = (pid) => 1024 * Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])

/**
 * Of all threads, from the scheduler, which counts far finer than the ticks of `stat`.
 * @param {number} pid
 */
const cpuNanoseconds = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce((sum, task) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'), 10), 0)

/**
 * @param {number} port
 * @param {net.Socket[]} sockets gets the connection, which has served one request
 */
async function openIdle(port, sockets) {
  const socket = net.connect(port, '127.0.0.1')
  sockets.push(socket)
  socket.write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n')
  const [reply] = await once(socket, 'data')
  if (!String(reply).startsWith('HTTP/1.1 200')) throw new Error('a connection was refused')
}

/**
 * A fresh server each time, since one that has held connections keeps their memory for the next.
 * @param {import('../harness/contenders').Contender} contender
 */
async function sample({ command, env }) {
  const { pid, port, origin, stop } = await startServer(await command(), { env, pinned: false })
  /** @type {net.Socket[]} */
  const sockets = []
  try {
    await checkAnswer(origin, hello.request, hello.answer)
    if (settings.check) return null
    const before = residentBytes(pid)
    while (sockets.length < CONNECTIONS) {
      await Promise.all(Array.from({ length: OPENED_TOGETHER }, () => openIdle(port, sockets)))
    }
    await sleep(500)
    const spent = cpuNanoseconds(pid)
    await sleep(QUIET_MS)
    if (sockets.some((socket) => socket.destroyed)) throw new Error('an idle connection was closed')
    const kilobytes = (residentBytes(pid) - before) / CONNECTIONS / 1000
    return { kilobytes, cpuMs: (cpuNanoseconds(pid) - spent) / 1000 / QUIET_MS }
  } finally {
    // A reset leaves no port waiting, of which the next server needs as many again.
    for (const socket of sockets) socket.resetAndDestroy()
    await stop()
  }
}

module.exports = {
  title: 'Idle connections',
  position: 7,
  async run() {
    const rows = []
    for (const server of servers) {
      const figures = await sample(server)
      progress(`${server.name}: ${figures ? JSON.stringify(figures) : 'answers correctly'}`)
      if (figures) rows.push([server.name, figures.kilobytes, figures.cpuMs])
    }
    const note =
      'Each has served one request. Memory is the growth of the resident size, without the kernel’s own. It is measured once, and nothing is pinned.'
    return [{ title: '10,000 keep-alive connections', note, columns: ['Server', 'KB each', 'CPU ms a second'], rows }]
  },
}

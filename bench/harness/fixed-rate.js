'use strict'
// Sends a request on a fixed schedule and prints the latencies. Each counts from when it was due,
// so a server that stalls is charged for every request that it held up. Replies need a Content-Length.

const { once } = require('node:events')
const net = require('node:net')
const { setImmediate: nextTurn } = require('node:timers/promises')
const { wireFormat } = require('./load')
const { outputOf } = require('./programs')

const CONNECTIONS = 50
/** Not counted: this process is still compiling itself. */
const LEAD_IN_SECONDS = 0.25

/** @typedef {import('./load').Request & { origin: string, rate: number, seconds: number }} Schedule */

/**
 * @param {net.Socket} socket
 * @param {() => void} onReply
 */
function readReplies(socket, onReply) {
  let received = ''
  socket.setEncoding('latin1').on('data', (piece) => {
    received += piece
    const headEnd = received.indexOf('\r\n\r\n')
    if (headEnd < 0) return
    const length = /^content-length: *(\d+)/im.exec(received)?.[1]
    if (!received.startsWith('HTTP/1.1 200') || !length) throw new Error('a reply failed, or had no length')
    if (received.length < headEnd + 4 + Number(length)) return
    received = ''
    onReply()
  })
  socket.on('end', () => socket.destroy(new Error('the server closed a connection')))
}

/** @param {Schedule} schedule */
async function send({ origin, rate, seconds, ...wanted }) {
  const request = Buffer.from(wireFormat(origin, wanted))
  const { port, hostname } = new URL(origin)
  const skipped = Math.round(rate * LEAD_IN_SECONDS)
  const latencies = new Float64Array(skipped + rate * seconds)
  let [began, sent, answered] = [0, 0, 0]
  /** @param {number} index */
  const dueAt = (index) => began + (index * 1000) / rate

  const idle = Array.from({ length: CONNECTIONS }, () => {
    const line = { socket: net.connect({ port: Number(port), host: hostname, noDelay: true }), index: 0 }
    readReplies(line.socket, () => {
      latencies[line.index] = performance.now() - dueAt(line.index)
      answered++
      idle.push(line)
    })
    return line
  })
  await Promise.all(idle.map(({ socket }) => once(socket, 'connect')))

  // Timers are too coarse for this, so the loop spins. It has a core of its own.
  for (began = performance.now(); answered < latencies.length; await nextTurn()) {
    while (sent < latencies.length && dueAt(sent) <= performance.now()) {
      const line = idle.shift()
      if (!line) break
      line.index = sent++
      line.socket.write(request)
    }
  }
  for (const { socket } of idle) socket.destroy()
  const sorted = latencies.subarray(skipped).sort()
  /** @param {number} share */
  const percentile = (share) => sorted[Math.ceil(sorted.length * share) - 1] * 1000
  return { p99Us: percentile(0.99), p50Us: percentile(0.5), requests: latencies.length }
}

/**
 * @param {Schedule} schedule
 * @returns {ReturnType<typeof send>}
 */
async function atFixedRate(schedule) {
  // A large young generation keeps this process's own collections out of the figures.
  const command = [process.execPath, '--min-semi-space-size=64', __filename, JSON.stringify(schedule)]
  return JSON.parse(await outputOf(command, { core: 'load', timeout: (schedule.seconds + 30) * 1000 }))
}

if (require.main === module) send(JSON.parse(process.argv[2])).then((figures) => console.log(JSON.stringify(figures)))

module.exports = { atFixedRate }

'use strict'
// Sends requests on a fixed schedule, whether or not earlier ones are answered, as independent clients do.
// Each takes an idle connection or opens one. Replies need a Content-Length.

const net = require('node:net')
const { setTimeout: sleep } = require('node:timers/promises')
const { wireFormat } = require('./load')
const { outputOf } = require('./programs')

/** Not counted: the server's queue is still filling. */
const LEAD_IN = 1000
/** The load ends here, however far behind the server is. */
const MAX_CONNECTIONS = 10_000

/** @typedef {import('./load').Request & { origin: string, rate: number, seconds: number, deadline: number }} Schedule */

/** @param {Schedule} schedule */
async function send({ origin, rate, seconds, deadline, ...wanted }) {
  const request = wireFormat(origin, wanted)
  const { port, hostname: host } = new URL(origin)
  /** @type {{ dueAt: number, answeredAt: number, succeeded: boolean }[]} */
  const replies = []
  /** @typedef {{ socket: net.Socket, dueAt: number }} Line */
  /** @type {[Line[], Line[]]} */
  const [lines, idle] = [[], []]

  function connect() {
    const line = { socket: net.connect({ port: Number(port), host, noDelay: true }), dueAt: 0 }
    if (lines.push(line) > MAX_CONNECTIONS) throw new Error(`over ${MAX_CONNECTIONS} requests were waiting`)
    let received = ''
    line.socket.setEncoding('latin1').on('data', (piece) => {
      received += piece
      const [headEnd, length] = [received.indexOf('\r\n\r\n'), /^content-length: *(\d+)/im.exec(received)?.[1]]
      if (headEnd < 0 || received.length < headEnd + 4 + Number(length)) return
      replies.push({ dueAt: line.dueAt, answeredAt: performance.now(), succeeded: received.startsWith('HTTP/1.1 200') })
      received = ''
      idle.push(line)
    })
    line.socket.on('end', () => line.socket.destroy(new Error('the server closed a connection')))
    return line
  }

  const began = performance.now()
  const [from, to] = [began + LEAD_IN, began + LEAD_IN + seconds * 1000]
  let sent = 0
  for (; performance.now() < to; await sleep(1)) {
    for (; began + (sent * 1000) / rate <= performance.now(); sent++) {
      const line = idle.pop() ?? connect()
      line.dueAt = began + (sent * 1000) / rate
      line.socket.write(request)
    }
  }
  // So that the next measurement does not inherit this one's queue.
  while (replies.length < sent) await sleep(10)
  for (const { socket } of lines) socket.destroy()

  const counted = replies.filter(({ answeredAt }) => answeredAt >= from && answeredAt < to)
  const latencies = counted.flatMap(({ dueAt, answeredAt, succeeded }) => (succeeded ? answeredAt - dueAt : []))
  latencies.sort((a, b) => a - b)
  return {
    inTime: latencies.filter((latency) => latency <= deadline).length / seconds,
    succeeded: latencies.length / seconds,
    refused: (counted.length - latencies.length) / seconds,
    p50: latencies[latencies.length >> 1] ?? 0,
    slowest: latencies.at(-1) ?? 0,
  }
}

/**
 * Rates are of the replies that arrive while the load lasts, and latencies are of those that succeed.
 * @param {Schedule} schedule
 * @returns {ReturnType<typeof send>}
 */
async function inOpenLoop(schedule) {
  const command = [process.execPath, __filename, JSON.stringify(schedule)]
  return JSON.parse(await outputOf(command, { core: 'load', timeout: (3 * schedule.seconds + 30) * 1000 }))
}

if (require.main === module) send(JSON.parse(process.argv[2])).then((figures) => console.log(JSON.stringify(figures)))

module.exports = { inOpenLoop }

'use strict'

const { once } = require('node:events')
const { ours } = require('../harness/contenders')
const { peer } = require('../harness/peer')
const { startServer } = require('../harness/server')
const { settings } = require('../harness/settings')
const { progress } = require('../harness/turns')
const { usageOf } = require('../harness/usage')

const SIZE = 100
/** Published on one request. The next is made before these have arrived, but no more. */
const BURST = 5000

/**
 * Has `sender` publish for a while, and counts what reaches a socket of `receiver`, whole and in order.
 * @param {Record<'sender' | 'receiver' | 'redis', import('../harness/server').Server>} servers
 * @param {number} perTurn
 * @param {number} seconds
 */
async function relay({ sender, receiver, redis }, perTurn, seconds) {
  const socket = new (peer('ws').WebSocket)(receiver.origin.replace('http', 'ws'))
  await once(socket, 'open')
  let [sent, received, isInOrder] = [0, 0, true]
  socket.on('message', (/** @type {Buffer} */ data) => {
    isInOrder &&= data.length === SIZE && Number(data) === (received % BURST) + 1
    if (++received % BURST === 0) socket.emit('burst')
  })
  const cpu = () => [sender, receiver, redis].map(({ pid }) => usageOf(pid).cpuUs)
  const [began, before] = [performance.now(), cpu()]
  const nextBurst = () => once(socket, 'burst', { signal: AbortSignal.timeout(30_000) })
  do {
    const reply = await fetch(`${sender.origin}/publish/${BURST}/${SIZE}/${perTurn}`, { method: 'POST' })
    if ((await reply.text()) !== 'published') throw new Error('publishing failed')
    sent += BURST
    while (received < sent - BURST) await nextBurst()
  } while (performance.now() - began < seconds * 1000)
  while (received < sent) await nextBurst()
  const rate = (1000 * sent) / (performance.now() - began)
  socket.terminate()
  if (!isInOrder) throw new Error('a publication was lost, repeated or out of order')
  return [rate, ...cpu().map((after, index) => (after - before[index]) / sent)]
}

async function run() {
  const title = `Publications of ${SIZE} bytes, from one instance to a subscriber of another`
  const columns = ['Published in one turn', 'Publications a second', 'Sender µs', 'Receiver µs', 'Redis µs']
  const command = ['sh', '-c', 'exec redis-server --bind 127.0.0.1 --port "$PORT" --save ""']
  const redis = await startServer(command, { pinned: false }).catch(() => null)
  if (!redis) return [{ title, columns, rows: [], absent: ['Redis (redis-server is not installed, or did not start)'] }]
  const started = [redis]
  try {
    const instance = ours('unode-rs', 'publishing.js', { REDIS_URL: `redis://127.0.0.1:${redis.port}` })
    while (started.length < 3) {
      started.push(await startServer(await instance.command(), { env: instance.env, pinned: false }))
    }
    const servers = { redis, sender: started[1], receiver: started[2] }
    const rows = []
    for (const perTurn of [1, 100]) {
      await relay(servers, perTurn, settings.check ? 0 : settings.seconds)
      /** @type {number[][]} */
      const rounds = []
      while (!settings.check && rounds.length < settings.rounds)
        rounds.push(await relay(servers, perTurn, settings.seconds))
      progress(`${perTurn} in a turn: all arrived in order`)
      rows.push([String(perTurn), ...[0, 1, 2, 3].map((figure) => rounds.map((round) => round[figure]))])
    }
    const note =
      'Nothing is pinned: both instances, Redis and the subscriber share the cores. CPU time is per publication.'
    return [{ title, note, columns, rows }]
  } finally {
    await Promise.all(started.map((server) => server.stop()))
  }
}

module.exports = { title: 'Publishing through Redis', position: 22, run }

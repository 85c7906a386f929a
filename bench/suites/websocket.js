'use strict'

const { lossesOn } = require('../harness/compare')
const { onNode, ours } = require('../harness/contenders')
const { settings } = require('../harness/settings')
const { inTurns, progress } = require('../harness/turns')
const { measure } = require('../harness/usage')
const { MESSAGE_SIZE, websocketLoad } = require('../harness/websocket-load')
const { median, ratios } = require('../report/figures')

const servers = [
  ours('unode-rs', 'websocket.js'),
  onNode('ws', 'websocket.js', { PEER: 'ws' }),
  onNode('uWebSockets.js', 'websocket.js', { PEER: 'uWebSockets.js' }),
]

/**
 * @param {string} title
 * @param {string} note
 * @param {Omit<import('../harness/websocket-load').Load, 'origin' | 'seconds'>} load
 */
async function table(title, note, load) {
  progress(title)
  /** @param {{ origin: string }} server */
  const run = ({ origin }, seconds = settings.seconds) => websocketLoad({ ...load, origin, seconds })
  const { measured, absent } = await inTurns(servers, {
    check: (server) => run(server, 0),
    warm: (server) => run(server),
    sample: (server) => measure(server, () => run(server)),
  })
  const base = measured.find((entrant) => !entrant.ours) ?? measured[0]
  return {
    title,
    note,
    absent,
    columns: ['Server', 'Messages/s', 'CPU µs/message', `× ${base?.name}, per CPU second`, 'Peak MiB'],
    rows: measured.map(({ name, samples }) => [
      name,
      samples.perSecond,
      samples.cpuUs,
      median(ratios(base.samples.cpuUs, samples.cpuUs)),
      Math.max(...samples.peakMb),
    ]),
    losses: lossesOn(measured, 'cpuUs', { label: 'CPU per message' }),
  }
}

module.exports = {
  title: 'WebSockets',
  about: `Text messages of ${MESSAGE_SIZE} bytes, uncompressed, on one core. A message counts when a client has it, and the CPU includes opening the connections. The client is a Node script, which may be what limits Messages/s.`,
  position: 12,
  run: async () => [
    await table(
      'WebSocket echo, one message at a time',
      '100 connections. Each message costs every server a read and a write, which are most of its time.',
      { path: '/echo', connections: 100, inFlight: 1 },
    ),
    await table(
      'WebSocket echo, 16 messages in flight',
      '100 connections, on each of which a server can join several messages in one write.',
      { path: '/echo', connections: 100, inFlight: 16 },
    ),
    await table(
      'Broadcast to 1,000 subscribers',
      'The subscribers take turns to publish, with 16 publications in flight, so a server can join several in one write.',
      { path: '/room', connections: 1000, inFlight: 16 },
    ),
    await table(
      'Broadcast to 1,000 subscribers, one publication at a time',
      'Each message costs every server a system call, which is most of its time.',
      { path: '/room', connections: 1000, inFlight: 1 },
    ),
  ],
}

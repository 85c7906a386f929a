'use strict'
// Keeps messages in flight on WebSockets, and counts those that arrive. It compares every byte with the
// frame that is due and parses nothing, so that it is cheaper than the servers.

const { randomBytes } = require('node:crypto')
const { once } = require('node:events')
const net = require('node:net')
const { outputOf } = require('./programs')

const TEXT = Buffer.from(JSON.stringify({ type: 'quote', symbol: 'UNODE', bid: 101.25, ask: 101.5, at: 1_700_000_000 }))
const READ_BUFFER = Buffer.alloc(64 * 1024)
const ARRIVING = Buffer.concat([Buffer.of(0x81, TEXT.length), TEXT])
/** What a read holds, from whichever place in a frame it starts. */
const STREAM = Buffer.alloc(READ_BUFFER.length + ARRIVING.length, ARRIVING)
const MASK = randomBytes(4)
const LEAVING = Buffer.concat([Buffer.of(0x81, 0x80 | TEXT.length), MASK, TEXT.map((byte, at) => byte ^ MASK[at % 4])])

/**
 * @typedef {object} Load
 * @property {string} origin
 * @property {'/echo' | '/room'} path in the room, a message goes to every connection
 * @property {number} connections
 * @property {number} inFlight on each connection for an echo, and in all for the room
 * @property {number} seconds
 */

/**
 * @param {Load} load
 * @param {(socket: net.Socket, count: number) => void} onMessages
 */
async function open({ origin, path }, onMessages) {
  const { port, hostname, host } = new URL(origin)
  let [isOpen, offset] = [false, 0]
  /** @param {number} length */
  const callback = (length) => {
    if (isOpen) {
      if (STREAM.compare(READ_BUFFER, 0, length, offset, offset + length) !== 0) throw new Error('a frame is wrong')
      onMessages(socket, Math.floor((offset + length) / ARRIVING.length))
      offset = (offset + length) % ARRIVING.length
    } else if (/^HTTP\/1.1 101 .*\r\n\r\n$/s.test(READ_BUFFER.toString('latin1', 0, length))) {
      isOpen = socket.emit('upgrade')
    } else throw new Error('the handshake failed')
    return true
  }
  const socket = net.connect({
    port: Number(port),
    host: hostname,
    noDelay: true,
    onread: { buffer: READ_BUFFER, callback },
  })
  socket.on('end', () => socket.destroy(new Error('the server closed a connection')))
  const key = `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}`
  const fields = [`Host: ${host}`, 'Connection: Upgrade', 'Upgrade: websocket', 'Sec-WebSocket-Version: 13', key]
  socket.write(`GET ${path} HTTP/1.1\r\n${fields.join('\r\n')}\r\n\r\n`)
  await once(socket, 'upgrade')
  return socket
}

/**
 * Ends when all that was sent has arrived, so a lost message is a failure.
 * @param {Load} load
 */
async function drive(load) {
  const { connections, inFlight, seconds } = load
  const isRoom = load.path === '/room'
  const burst = Buffer.alloc(inFlight * LEAVING.length, LEAVING)
  /** @type {net.Socket[]} */
  const sockets = []
  let [sent, arrived, deadline, finish] = [0, 0, 0, () => {}]
  const due = () => (isRoom ? sent * connections : sent)
  /** @type {Parameters<typeof open>[1]} */
  const send = (socket, count) => {
    sent += count
    socket.write(burst.subarray(0, count * LEAVING.length))
  }
  const fillRoom = () => {
    while (due() - arrived <= (inFlight - 1) * connections) send(sockets[sent % connections], 1)
  }
  /** @type {Parameters<typeof open>[1]} */
  const onMessages = (socket, count) => {
    arrived += count
    if (performance.now() < deadline) return isRoom ? fillRoom() : send(socket, count)
    if (arrived === due()) finish()
  }
  while (sockets.length < connections) sockets.push(await open(load, onMessages))
  const began = performance.now()
  deadline = began + seconds * 1000
  if (isRoom) fillRoom()
  else for (const socket of sockets) send(socket, inFlight)
  await new Promise((resolve) => {
    finish = () => resolve(undefined)
  })
  const figures = { requests: arrived, seconds: (performance.now() - began) / 1000 }
  for (const socket of sockets) socket.destroy()
  return figures
}

/**
 * @param {Load} load
 * @returns {ReturnType<typeof drive>}
 */
async function websocketLoad(load) {
  const command = [process.execPath, __filename, JSON.stringify(load)]
  return JSON.parse(await outputOf(command, { core: 'load', timeout: (load.seconds + 30) * 1000 }))
}

if (require.main === module) drive(JSON.parse(process.argv[2])).then((figures) => console.log(JSON.stringify(figures)))

module.exports = { websocketLoad, MESSAGE_SIZE: TEXT.length }

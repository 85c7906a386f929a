'use strict'
// WebSocket clients: the `ws` package, and raw frames for what it will not send.

const { once } = require('node:events')
const WebSocket = require('ws')
const { serveApp } = require('./app')
const { connect, head, until } = require('./client')

const HANDSHAKE = {
  Connection: 'Upgrade',
  Upgrade: 'websocket',
  'Sec-WebSocket-Version': '13',
  'Sec-WebSocket-Key': 'dGhlIHNhbXBsZSBub25jZQ==',
}

const text = (data) => Buffer.from(data).toString()
const echo = { message: (ws, message, isBinary) => ws.send(message, isBinary) }

/**
 * An open `ws` client. It keeps its messages in `inbox`, text as strings and the rest as Buffers,
 * and `closed` resolves to the code and the reason.
 */
async function dial(t, url, { protocols, ...options } = {}) {
  const client = new WebSocket(url.replace(/^http/, 'ws'), protocols, options)
  t.after(() => client.terminate())
  client.inbox = []
  client.on('message', (data, isBinary) => client.inbox.push(isBinary ? data : text(data)))
  client.on('upgrade', (reply) => Object.assign(client, { headers: reply.headers, wire: reply.socket }))
  client.closed = new Promise((resolve) => client.on('close', (code, reason) => resolve([code, text(reason)])))
  client.received = (count) => until(() => client.inbox.length >= count && client.inbox, `${count} messages`)
  await once(
    client.on('error', () => {}),
    'open',
  )
  return client
}

/** An App with one WebSocket route at `/`. `sockets` has those that opened, and `closes` how they ended. */
async function serveSocket(t, behavior, options) {
  const [sockets, closes] = [[], []]
  const watched = {
    ...behavior,
    open: (ws) => sockets.push(ws) && behavior.open?.(ws),
    close: (ws, code, reason) => closes.push([code, text(reason)]) && behavior.close?.(ws, code, reason),
  }
  const served = await serveApp(t, (app) => app.websocket('/', watched), options)
  const closed = (count = 1) => until(() => closes.length >= count && closes, 'the close handler')
  return { ...served, sockets, closes, closed, dial: (more) => dial(t, served.url, more) }
}

/** A client's frame, masked with zeros. `first` is its first byte. */
function frame(first, payload = '') {
  const data = Buffer.from(payload)
  const length = data.length < 126 ? [0x80 | data.length] : [0x80 | 126, data.length >> 8, data.length & 255]
  return Buffer.concat([Buffer.from([first, ...length, 0, 0, 0, 0]), data])
}

/** A raw connection past its handshake, whose reply is in `reply` and no longer in `text`. */
async function dialRaw(t, port, headers) {
  const wire = (await connect(t, port)).send(head('GET /', { ...HANDSHAKE, ...headers }))
  const end = (await wire.received('\r\n\r\n')).indexOf('\r\n\r\n') + 4
  return Object.assign(wire, { reply: wire.text.slice(0, end), text: wire.text.slice(end) })
}

module.exports = { HANDSHAKE, text, echo, dial, dialRaw, frame, serveSocket }

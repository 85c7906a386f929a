'use strict'
// Clients over TLS, which trust the tests' authority.

const { once } = require('node:events')
const http2 = require('node:http2')
const https = require('node:https')
const tls = require('node:tls')
const { ca } = require('./certificates')
const { Wire, ask } = require('./client')

/** As `ask`. Options of node:tls, such as a client's `key` and `cert`, go beside `headers`. */
const askSecurely = (port, line, options) =>
  ask(port, line, { protocol: 'https:', agent: new https.Agent({ ca, ...options }), ...options })

/** As `connect`, once the handshake is over. */
async function connectSecurely(t, port, options) {
  const wire = new Wire(tls.connect({ port, host: '127.0.0.1', ca, ...options }))
  t.after(() => wire.socket.destroy())
  await once(wire.socket, 'secureConnect')
  return wire
}

/** The name in the certificate that a new connection is shown. */
async function nameShown(t, port, options) {
  const { socket } = await connectSecurely(t, port, { checkServerIdentity: () => undefined, ...options })
  const name = socket.getPeerCertificate().subject.CN
  socket.destroy()
  return name
}

/** An HTTP/2 session for `origin`, whose `goaways` lists the code of each GOAWAY. */
function openSession(t, origin, options) {
  const session = Object.assign(http2.connect(origin, { ca, ...options }), { goaways: [] })
  t.after(() => session.destroy())
  return session.on('error', () => {}).on('goaway', (code) => session.goaways.push(code))
}

/** One request on a session. `interim` lists the statuses that came before the reply. */
async function askOn(session, head = {}, body = undefined) {
  const interim = []
  const stream = session.request(head, { endStream: body === undefined })
  stream.on('headers', (headers) => interim.push(headers[':status']))
  if (body !== undefined) stream.end(body)
  const [headers] = await once(stream, 'response')
  const text = String(Buffer.concat(await stream.toArray()))
  return { status: headers[':status'], headers, interim, text, json: () => JSON.parse(text) }
}

module.exports = { askSecurely, connectSecurely, nameShown, openSession, askOn }

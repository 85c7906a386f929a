'use strict'
// Clients on real sockets: Node's own for ordinary requests, and a raw one for the rest.

const { once } = require('node:events')
const http = require('node:http')
const net = require('node:net')
const { setTimeout: sleep } = require('node:timers/promises')

const PATIENCE = 45_000

/** Polls until `condition()` is truthy, and gives its value. */
async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(5)) {
    const value = await condition()
    if (value) return value
  }
  throw new Error(`timed out waiting for ${what}`)
}

/** One request on a connection of its own. `line` is as in `POST /path`; the path is sent as it is. */
function ask(port, line, { headers, body, ...options } = {}) {
  const [method, path] = line.split(' ')
  return new Promise((resolve, reject) => {
    const target = { host: '127.0.0.1', port, method, path, headers, agent: false, ...options }
    const request = http.request(target, (response) => {
      response.toArray().then((pieces) => {
        const bytes = Buffer.concat(pieces)
        const text = bytes.toString()
        const { statusCode: status, statusMessage: reason } = response
        resolve({ status, reason, headers: response.headers, bytes, text, json: () => JSON.parse(text) })
      }, reject)
    })
    request.on('error', reject).end(body)
  })
}

/** The text of a request head. */
function head(line, headers = {}) {
  const fields = Object.entries({ Host: 'localhost', ...headers }).map(([name, value]) => `${name}: ${value}\r\n`)
  return `${line} HTTP/1.1\r\n${fields.join('')}\r\n`
}

/** A raw connection that keeps all it has received in `text`, as Latin-1. */
class Wire {
  text = ''
  closed = false
  error = null

  constructor(socket) {
    this.socket = socket
    socket.on('data', (data) => {
      this.text += data.toString('latin1')
    })
    socket.on('error', (error) => {
      this.error = error
    })
    socket.on('close', () => {
      this.closed = true
    })
  }

  send(data) {
    this.socket.write(data, 'latin1')
    return this
  }

  /** Waits for a string or a pattern, and gives all the text so far. */
  async received(wanted) {
    await until(() => (typeof wanted === 'string' ? this.text.includes(wanted) : wanted.test(this.text)), wanted)
    return this.text
  }

  /** Waits for the close, and gives all the text. */
  async ended() {
    await until(() => this.closed, 'the connection to close')
    return this.text
  }
}

async function connect(t, port) {
  const wire = new Wire(net.connect({ port, host: '127.0.0.1', noDelay: true }))
  t.after(() => wire.socket.destroy())
  await once(wire.socket, 'connect')
  return wire
}

/** A promise with its `resolve` as `open`. */
function gate() {
  let open
  const promise = new Promise((resolve) => {
    open = resolve
  })
  return Object.assign(promise, { open })
}

module.exports = { ask, head, connect, Wire, until, gate, sleep }

'use strict'
// aioquic, in the shape of the contract's other clients.

const { spawn } = require('node:child_process')
const { once } = require('node:events')
const path = require('node:path')
const { createInterface } = require('node:readline')
const { PassThrough } = require('node:stream')
const { ca } = require('../../support/certificates')

/** Where .ci/install/transports.sh puts it. */
const PYTHON = process.env.AIOQUIC_PYTHON ?? path.join(__dirname, '../../../target/aioquic/bin/python')
const ignore = () => {}

function headersOf(fields) {
  const headers = Object.fromEntries(fields)
  const cookies = fields.flatMap(([name, value]) => (name === 'set-cookie' ? value : []))
  return cookies.length > 0 ? { ...headers, 'set-cookie': cookies } : headers
}

/** What has arrived of one reply. */
class Reply {
  body = new PassThrough().on('error', ignore)
  response = once(this.body, 'response').then(([response]) => response)
  #hasHead = false

  head({ fields }) {
    const headers = headersOf(fields)
    if (this.#hasHead) this.body.trailers = headers
    else this.body.emit('response', { status: Number(headers[':status']), headers, body: this.body })
    this.#hasHead = true
  }

  data({ data }) {
    this.body.write(data, 'base64')
  }

  end() {
    this.body.end()
  }

  reset({ code }) {
    if (!this.body.writableEnded) this.body.destroy(Object.assign(new Error('the stream was reset'), { code }))
  }
}

// One process serves every connection of a test file, since it is slow to start.
const client = spawn(PYTHON, [path.join(__dirname, 'h3_client.py')], { stdio: ['pipe', 'pipe', 'inherit'] })
const listeners = []
createInterface(client.stdout).on('line', (line) => {
  const message = JSON.parse(line)
  listeners[message.connection](message)
})
// It ends with its input, and so with this process.
for (const handle of [client, client.stdin, client.stdout]) handle.unref()
let open = 0

/** `call.events` lists what has happened to the connection itself. */
function connect(t, port, options) {
  const [connection, replies, events] = [listeners.length, new Map(), []]
  const tell = (command) => client.stdin.write(`${JSON.stringify({ connection, ...command })}\n`)
  tell({ port, ca, ...options })
  if (open++ === 0) client.stdout.ref()
  t.after(() => {
    tell({ action: 'close' })
    if (--open === 0) client.stdout.unref()
  })
  listeners.push((message) => {
    if ('id' in message) return replies.get(message.id)?.[message.event](message)
    events.push(message)
    if (message.event === 'closed') for (const reply of replies.values()) reply.reset(message)
  })

  function call(method, target, headers = {}) {
    const [id, reply] = [4 * replies.size, new Reply()]
    replies.set(id, reply)
    reply.response.catch(ignore)
    const send = (action, rest) => tell({ action, id, ...rest })
    const head = {
      ':method': method,
      ':scheme': 'https',
      ':authority': `127.0.0.1:${port}`,
      ':path': target,
      ...headers,
    }
    const fields = Object.entries(head).flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    const isWhole = method === 'GET' || method === 'HEAD'
    const write = (piece = '', end = false) =>
      isWhole || send('data', { data: Buffer.from(piece).toString('base64'), end })
    send('head', { fields, end: isWhole })
    return { write, end: (piece) => write(piece, true), cancel: () => send('cancel'), response: reply.response }
  }
  return Object.assign(call, { events })
}

module.exports = { name: 'HTTP/3', secure: true, http3: true, isEager: true, connect, PYTHON }

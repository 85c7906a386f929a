'use strict'
// The kinds of client in the soak. Each makes one request, and throws unless the answer is right.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http = require('node:http')
const net = require('node:net')
const { setTimeout: sleep } = require('node:timers/promises')
// @ts-expect-error it comes without types
const { WebSocket } = require('ws')

const HOST = '127.0.0.1'
/** No request of the soak is this quiet, unless the server has forgotten it. */
const SILENCE = 30_000
/** Too large for the file cache, and for a socket's buffers. */
const FILE_TEXT = Array.from({ length: 1_000_000 }, (_, line) => line).join('\n')
const agent = new http.Agent({ keepAlive: true })

/** What the death of a worker may rightly do to a request: a 503, or a reply that is broken off. */
class Unserved extends Error {}

/**
 * @typedef {(port: number, word: string, turn: number) => Promise<unknown>} Client `word` is unique to the request
 */

/**
 * @param {number} port
 * @param {string} path
 * @param {string} expected
 * @param {{ body?: string[], sendPause?: number, readPause?: number }} [manner]
 */
async function expectReply(port, path, expected, { body, sendPause, readPause } = {}) {
  const request = http.request({ host: HOST, port, path, agent, method: body ? 'POST' : 'GET', timeout: SILENCE })
  request.on('timeout', () => request.destroy(new Error('no answer')))
  request.on('error', () => {})
  const replied = once(request, 'response')
  async function send() {
    for (const piece of body?.slice(0, -1) ?? []) await sleep(sendPause, request.write(piece))
    request.end(body?.at(-1))
  }
  let text = ''
  async function read() {
    const [response] = await replied
    for await (const piece of response) {
      text += piece
      if (readPause) await sleep(readPause)
    }
    return response.statusCode
  }
  try {
    const [, status] = await Promise.all([send(), read()])
    if (status === 503) throw new Unserved('503')
    assert.ok(status === 200 && text === expected, `${path} got ${status} ${text.slice(0, 80)}`)
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error)
    throw (code === 'ECONNRESET' || code === 'EPIPE') && expected.startsWith(text) ? new Unserved(code) : error
  }
}

/**
 * Sends `text`, and does nothing more until `then` settles.
 * @param {number} port
 * @param {string} text
 * @param {(socket: net.Socket) => Promise<unknown>} then
 */
async function sendRaw(port, text, then) {
  const socket = net.connect(port, HOST).on('error', () => {})
  try {
    await once(socket, 'connect')
    socket.write(text)
    await then(socket)
  } finally {
    socket.destroy()
  }
}

/**
 * Has the server send, send in fragments, and publish.
 * @param {number} port
 * @param {string} word
 * @param {number} turn
 */
async function converse(port, word, turn) {
  const socket = new WebSocket(`ws://${HOST}:${port}/socket`, { perMessageDeflate: turn % 2 === 0 })
  /** @type {string[]} */
  const inbox = []
  const expected = [word, word, word + word, 'first', 'second', 'third', 'last']
  const timer = setTimeout(() => socket.terminate(), SILENCE)
  socket.on('error', () => {}).on('open', () => socket.send(word))
  socket.on('message', (/** @type {Buffer} */ data) => inbox.push(String(data)) === expected.length && socket.close())
  await new Promise((resolve) => socket.on('close', resolve))
  clearTimeout(timer)
  assert.deepEqual(inbox, expected.slice(0, inbox.length))
  if (inbox.length < expected.length) throw new Unserved('closed early')
}

/** @param {string} word */
const unfinished = (word) => [
  `GET /say/${word} HTTP/1.1\r\nHost:`,
  `POST /echo HTTP/1.1\r\nHost: x\r\nContent-Length: 99999\r\n\r\n${word}`,
]

/** How many run at once, and what each does. @type {Record<string, [number, Client]>} */
const CLIENTS = {
  quick: [16, (port, word) => expectReply(port, `/say/${word}`, word)],
  waiting: [8, (port, word) => expectReply(port, `/wait/${word}`, word)],
  posting: [
    4,
    (port, word, turn) => {
      const body = word.repeat(8 ** (turn % 5))
      return expectReply(port, turn % 2 ? '/echo' : '/pipe', body, { body: [body] })
    },
  ],
  'large bodies': [
    2,
    (port, word, turn) => {
      const times = [3000, 50_000, 600_000][turn % 3]
      if (turn % 2) return expectReply(port, `/large/${word}/${times}`, word.repeat(times))
      const half = word.repeat(20_000)
      return expectReply(port, '/echo', half + half, { body: [half, half], sendPause: 5 })
    },
  ],
  files: [2, (port, _word, turn) => expectReply(port, '/file', FILE_TEXT, { readPause: turn % 2 })],
  websockets: [4, converse],
  'slow readers': [
    4,
    (port, word) => expectReply(port, `/repeat/${word}/400`, word.repeat(1024 * 400), { readPause: 20 }),
  ],
  'slow senders': [
    4,
    (port, word, turn) =>
      expectReply(port, turn % 2 ? '/echo' : '/pipe', word.repeat(10), { body: Array(10).fill(word), sendPause: 50 }),
  ],
  leavers: [
    4,
    (port, word, turn) => {
      const paths = [`/wait/${word}`, `/repeat/${word}/5000`, `/large/${word}/50000`, '/file']
      const whole = paths.map((path) => `GET ${path} HTTP/1.1\r\nHost: x\r\n\r\n`)
      const texts = [...whole, ...unfinished(word), whole[0].repeat(3)]
      return sendRaw(port, texts[turn % texts.length], async (socket) => {
        await sleep(10 + (turn % 17))
        if (turn % 3 === 0) socket.resetAndDestroy()
      })
    },
  ],
  'stalled senders': [
    2,
    (port, word, turn) =>
      sendRaw(port, unfinished(word)[turn % 2], async (socket) => {
        const [reply] = await once(socket, 'data', { signal: AbortSignal.timeout(SILENCE) })
        if (String(reply).startsWith('HTTP/1.1 503')) throw new Unserved('503')
        assert.match(String(reply), /^HTTP\/1.1 408/)
      }),
  ],
  'stalled readers': [
    2,
    (port, word, turn) => {
      const path = [`/repeat/${word}/5000`, `/large/${word}/600000`, '/file'][turn % 3]
      return sendRaw(port, `GET ${path} HTTP/1.1\r\nHost: x\r\n\r\n`, () => sleep(6000))
    },
  ],
}

module.exports = { CLIENTS, FILE_TEXT, Unserved, agent }

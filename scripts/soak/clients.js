'use strict'
// The kinds of client in the soak. Each makes one request, and throws unless the answer is right.

const assert = require('node:assert/strict')
const { on, once } = require('node:events')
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
const ROOM_MESSAGES = 100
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
 * @param {{ body?: string[], hasLength?: boolean, sendPause?: number, readPause?: number }} [manner]
 */
async function expectReply(port, path, expected, { body, hasLength, sendPause, readPause } = {}) {
  const request = http.request({ host: HOST, port, path, agent, method: body ? 'POST' : 'GET', timeout: SILENCE })
  if (hasLength) request.setHeader('content-length', Buffer.byteLength(body?.join('') ?? ''))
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
 * Pipelines a request for each word, and checks the order of the replies.
 * @param {net.Socket} socket
 * @param {string[]} words
 */
async function expectInOrder(socket, words) {
  socket.write(
    words.map((word, index) => `GET /${index === 2 ? 'wait' : 'say'}/${word} HTTP/1.1\r\nHost: x\r\n\r\n`).join(''),
  )
  let text = ''
  const options = { close: ['close'], signal: AbortSignal.timeout(SILENCE) }
  try {
    for await (const [piece] of socket.destroyed ? [] : on(socket, 'data', options)) {
      text += piece
      if (text.endsWith(`\r\n\r\n${words.at(-1)}`) || text.includes('HTTP/1.1 503')) break
    }
  } catch (error) {
    if (options.signal.aborted) throw error
  }
  const bodies = text.split(/HTTP\/1\.1 .*?\r\n\r\n/s).slice(1)
  if (text.includes('HTTP/1.1 503') || bodies.length < words.length) throw new Unserved('cut short')
  assert.deepEqual(bodies, words)
}

/**
 * Opens a WebSocket, compressed on every other turn, and resolves once it has closed.
 * @param {number} port
 * @param {string} path
 * @param {number} turn
 * @param {(socket: any) => void} setUp
 */
async function withWebSocket(port, path, turn, setUp) {
  const socket = new WebSocket(`ws://${HOST}:${port}${path}`, { perMessageDeflate: turn % 2 === 0 })
  const timer = setTimeout(() => socket.terminate(), SILENCE)
  setUp(socket.on('error', () => {}))
  await new Promise((resolve) => socket.on('close', resolve))
  clearTimeout(timer)
}

/**
 * Publishes numbers to the room that all threads share, and checks that no member's skips one.
 * @param {number} port
 * @param {string} word
 * @param {number} turn
 */
async function joinRoom(port, word, turn) {
  /** The last number of each member. @type {Map<string, number>} */
  const latest = new Map()
  /** @type {string[]} */
  const gaps = []
  await withWebSocket(port, '/room', turn, (socket) => {
    socket.on('open', async () => {
      if (turn % 5 === 0) socket.pause()
      for (let number = 0; number < ROOM_MESSAGES; number++) {
        socket.send(`${word} ${number}`)
        if (number % 10 === 0) await sleep(10)
      }
      socket.resume()
    })
    socket.on('message', (/** @type {Buffer} */ data) => {
      const [member, number] = String(data).split(' ')
      if (Number(number) !== (latest.get(member) ?? Number(number) - 1) + 1) gaps.push(String(data))
      latest.set(member, Number(number))
      if (latest.get(word) === ROOM_MESSAGES - 1) socket.close()
    })
  })
  assert.deepEqual(gaps, [])
  if (latest.get(word) !== ROOM_MESSAGES - 1) throw new Unserved('closed early')
}

/**
 * Has the server send, send in fragments, and publish.
 * @param {number} port
 * @param {string} word
 * @param {number} turn
 */
async function converse(port, word, turn) {
  /** @type {string[]} */
  const inbox = []
  const expected = [word, word, word + word, 'first', 'second', 'third', 'last']
  await withWebSocket(port, '/socket', turn, (socket) => {
    socket.on('open', () => socket.send(word))
    socket.on('message', (/** @type {Buffer} */ data) => inbox.push(String(data)) === expected.length && socket.close())
  })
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
      const manner = { body: [half, half], hasLength: turn % 3 > 0, sendPause: 5 }
      return expectReply(port, turn % 4 ? '/echo' : '/pipe', half + half, manner)
    },
  ],
  files: [2, (port, _word, turn) => expectReply(port, '/file', FILE_TEXT, { readPause: turn % 2 })],
  pipelining: [
    2,
    (port, word) =>
      sendRaw(port, '', (socket) =>
        expectInOrder(
          socket,
          [...'abcdef'].map((letter) => word + letter),
        ),
      ),
  ],
  // Enough for the engine to free the buffers of a connection between its requests.
  idlers: [
    520,
    (port, word, turn) =>
      sendRaw(port, '', async (socket) => {
        await expectInOrder(socket, [word])
        await sleep(1000 + (turn % 500))
        await expectInOrder(socket, [`${word}again`])
      }),
  ],
  websockets: [4, converse],
  room: [4, joinRoom],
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

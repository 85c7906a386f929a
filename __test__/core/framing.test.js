'use strict'
// Where HTTP/1 requests begin and end, on every entry point.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { text } = require('node:stream/consumers')
const { describe, test } = require('node:test')
const http = require('unode-rs/http')
const { serveApp } = require('../support/app')
const { connect, gate, head, until } = require('../support/client')
const entries = require('../support/contract/entries')
const { temporaryFolder } = require('../support/folder')
const { seeded } = require('../support/random')

const CHUNKED = { 'Transfer-Encoding': 'chunked' }

async function serve(t, entry, handle) {
  const wires = []
  const { port, close } = await entries[entry]({ handle, folder: temporaryFolder(t, {}) })
  t.after(() => {
    for (const wire of wires) wire.socket.destroy()
    return close()
  })
  return async () => wires[wires.push(await connect(t, port)) - 1]
}

/** `seen` gets each request that reaches the handler whole. */
async function serveRecording(t, entry) {
  const seen = []
  const open = await serve(t, entry, async ({ method, url, headers, body }) => {
    seen.push({ method, url, mark: headers['x-mark'], body: await text(body) })
    return { body: 'served' }
  })
  return { seen, open }
}

/** Gives the server a chance to read each piece by itself. */
async function sendInPieces(wire, data, nextSize) {
  for (let at = 0; at < data.length && !wire.closed; ) {
    const piece = data.slice(at, at + nextSize())
    at += piece.length
    await new Promise((resolve) => wire.socket.write(piece, () => setImmediate(resolve)))
  }
}

/** A request's text, and what its handler must see. Its body may look like a request. */
function randomRequest(random, isLast) {
  const [path, mark] = [`/${random.text('abc', 5)}?${random.text('xyz', 3)}`, random.text('MNO', 1 + random.below(40))]
  const piece = () => random.pick(['0\r\n\r\n', head('GET /decoy'), '\n', random.text('pq', 1 + random.below(90))])
  const pieces = Array.from({ length: random.below(4) }, piece)
  const body = pieces.join('')
  const chunks = pieces.map((data) => `${data.length.toString(16)}\r\n${data}\r\n`).join('')
  const [framing, framed] = random.pick([
    [body ? { 'Content-Length': body.length } : {}, body],
    [CHUNKED, `${chunks}0\r\n${random.pick(['', 'Sum: 1\r\n'])}\r\n`],
  ])
  const method = framed ? random.pick(['POST', 'PUT']) : 'GET'
  const fields = { 'X-Mark': mark, ...framing, ...(isLast && { Connection: 'close' }) }
  const sent = random.pick(['', '', '\r\n']) + head(`${method} ${path}`, fields) + framed
  return { sent, expected: { method, url: `http://localhost${path}`, mark, body } }
}

const AMBIGUOUS = [
  `${head('POST /', { 'Content-Length': 5, ...CHUNKED })}0\r\n\r\n`,
  `${head('POST /', { ...CHUNKED, 'Content-Length': 0 })}0\r\n\r\n`,
  'GET / HTTP/1.1\nHost: localhost\r\n\r\n',
  'GET / HTTP/1.1\r\nHost: localhost\nA: b\r\n\r\n',
  'GET / HTTP/1.1\r\nHost: localhost\r\n\n',
  `${head('POST /', CHUNKED)}1\nx\r\n0\r\n\r\n`,
  `${head('POST /', CHUNKED)}0\r\nSum: 1\n\r\n`,
  // Appended to the name of a proxy's upstream, each of these would name another host.
  ...['a.example:80', '.a.example', '@a.example', '.a.example://b/', '-a.example://b/'].map((to) => head(`GET ${to}`)),
]

for (const entry of Object.keys(entries)) {
  describe(entry, () => {
    test('a request that could be read in two ways gets 400, and nothing behind it is served', async (t) => {
      const { seen, open } = await serveRecording(t, entry)
      for (const request of AMBIGUOUS) {
        for (const size of [Infinity, 7]) {
          const wire = await open()
          await sendInPieces(wire, head('GET /before') + request + head('GET /behind'), () => size)
          const statuses = (await wire.ended()).match(/(?<=HTTP\/1.1 )\d+/g)
          const paths = seen.splice(0).map(({ url }) => url.replace('http://localhost', ''))
          assert.deepEqual([statuses, paths], [['200', '400'], ['/before']], JSON.stringify(request))
        }
      }
    })

    test('any split of any pipeline gives the same requests', async (t) => {
      const { seen, open } = await serveRecording(t, entry)
      const random = seeded(4)
      for (let round = 0; round < 15; round++) {
        const count = 1 + random.below(5)
        const requests = Array.from({ length: count }, (_, index) => randomRequest(random, index === count - 1))
        const [data, expected] = [requests.map((each) => each.sent).join(''), requests.map((each) => each.expected)]
        for (const most of [12, 150, 1e6]) {
          const wire = await open()
          await sendInPieces(wire, data, () => 1 + random.below(most))
          assert.equal((await wire.ended()).match(/HTTP\/1.1 200 /g)?.length, count, JSON.stringify(data))
          assert.deepEqual(seen.splice(0), expected)
        }
      }
    })

    test('a client that expects 100 Continue, sends its body anyway and half-closes is not cut short', async (t) => {
      let received
      const open = await serve(t, entry, async ({ body }) => {
        received = await text(body)
        return {}
      })
      const wire = await open()
      wire.socket.end(`${head('POST /', { Expect: '100-continue', 'Content-Length': 5 })}hello`)
      await wire.ended()
      assert.equal(received, 'hello')
    })

    test("a client's departure is seen whatever has followed its request", async (t) => {
      const [signals, released] = [[], gate()]
      t.after(released.open)
      const open = await serve(t, entry, ({ url, signal }) => {
        if (url.endsWith('/waits')) signals.push(signal)
        return released.then(() => ({}))
      })
      // The last is more than the engine reads ahead.
      for (const behind of ['\r\n', 'G', head('GET /next'), head('GET /next').repeat(1200)]) {
        for (const leave of ['end', 'resetAndDestroy']) {
          const wire = (await open()).send(head('GET /waits'))
          const signal = await until(() => signals.pop())
          await sendInPieces(wire, behind, () => Infinity)
          assert.equal(signal.aborted, false)
          wire.socket[leave]()
          await until(() => signal.aborted, `the abort after ${behind.length} bytes and ${leave}()`)
        }
      }
    })
  })
}

test('the departure of a client that waits for 100 Continue is seen', async (t) => {
  const waiting = []
  const wait = (onGone) => {
    const request = { isGone: false }
    onGone(() => Object.assign(request, { isGone: true }))
    waiting.push(request)
  }
  const app = await serveApp(t, (app) => app.post('/', (_req, res) => wait((gone) => res.onAborted(gone))))
  const server = http.createServer().on('checkContinue', (_req, res) => wait((gone) => res.on('close', gone)))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  for (const port of [app.port, server.address().port]) {
    for (const leave of ['end', 'resetAndDestroy']) {
      const wire = (await connect(t, port)).send(head('POST /', { Expect: '100-continue', 'Content-Length': 5 }))
      const request = await until(() => waiting.pop())
      assert.equal(request.isGone, false)
      wire.socket[leave]()
      await until(() => request.isGone, `the abort after ${leave}()`)
    }
  }
})

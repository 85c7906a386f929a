'use strict'
// Random scripts for one connection to a node:http server, and a player that records what each side sees.
//
// A script is a list of steps. Each is one thing that the client does, or what a handler does in one go.
// Events are recorded for each object apart, since their order across objects is the event loop's affair.

const { once } = require('node:events')
const net = require('node:net')
const { Wire, head } = require('./client')
const { normalized } = require('./node-http')
const { seeded } = require('./random')

const REQUESTS = {
  get: head('GET /'),
  head: head('HEAD /'),
  last: head('GET /', { Connection: 'close' }),
  old: 'GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n',
  sized: `${head('POST /', { 'Content-Length': 10 })}0123456789`,
  chunked: `${head('POST /', { 'Transfer-Encoding': 'chunked' })}3\r\nabc\r\n2;x=y\r\nde\r\n0\r\n\r\n`,
  expecting: `${head('POST /', { Expect: '100-continue', 'Content-Length': 2 })}ab`,
  hostless: 'GET / HTTP/1.1\r\n\r\n',
  badHead: head('GET /', { 'A B': 1 }),
}
/** The engine follows Node through these only while the reply is open. */
const CHUNKED_ENDS = ['zz\r\n', '1\r\na\r\n0\r\nX-Sum: 5\r\n\r\n']
const USUAL = ['get', 'get', 'head', 'sized', 'chunked', 'expecting']

const ACTIONS = {
  read: ({ req }) => req.resume(),
  status: ({ res }) => res.headersSent || res.writeHead(304, { 'Content-Length': 7 }),
  hint: ({ req, res }) => res.headersSent || req.httpVersion === '1.0' || res.writeProcessing(),
  flush: ({ res }) => res.flushHeaders(),
  write: ({ res, log }) => log(`write ${res.write('piece')}`),
  flood: ({ res, log }) => log(`write ${res.write('x'.repeat(70_000))}`),
  end({ res, log }) {
    // How much a kernel takes at once is its own affair.
    const isSmall = res.writableLength < 1000
    res.end('last')
    if (isSmall) log(`finished ${res.writableFinished}`)
  },
  endQuietly: ({ res }) => res.end('last'),
  endAndWait: ({ res, log }) => res.end(() => log('end callback')),
  destroy: ({ res }) => res.destroy(),
  destroyRequest: ({ req }) => req.destroy(),
  endSocket: ({ req, socket }) => req.method === 'POST' || socket.end(),
}
const WRITING = ['read', 'read', 'status', 'hint', 'flush', 'write', 'write', 'flood']
const ENDING = ['end', 'end', 'endAndWait']
/** `writableFinished` tells whether a pipelined reply had to wait, which it does more often in Node. */
const ENDING_IN_TURN = ['endQuietly', 'endAndWait']
const BREAKING = ['destroy', 'destroyRequest', 'endSocket']

/** Where one chunk ends is the server's affair, and Node 26 joins those of one tick. */
const withChunksJoined = (text) =>
  text
    .replace(/(?<=x|piece|last)\r\n[1-9a-f][\da-f]*\r\n(?=x|piece|last)/g, '')
    .replace(/\r\n\r\n[1-9a-f][\da-f]*\r\n(?=x|piece|last)/g, '\r\n\r\nchunks: ')

/** `onArrival` has the actions of each request's handler, and later ones go to the oldest open response. */
function makeScript(seed) {
  const { below, pick } = seeded(Math.imul(seed, 0x9e3779b1))
  const some = () => Array.from({ length: below(3) }, () => pick(WRITING))
  const actions = () => (below(12) === 0 ? [pick(BREAKING)] : [...some(), ...(below(2) ? [pick(ENDING)] : [])])
  const [steps, onArrival] = [[], []]
  for (let count = 1 + below(3); count > 0; count--) {
    if (below(5) === 0) {
      // Node would give the second to its handler before the first could destroy the connection.
      steps.push({ send: REQUESTS[pick(USUAL)] + REQUESTS[pick(USUAL)] })
      onArrival.push(below(4) ? [pick(ENDING_IN_TURN)] : [], [pick(ENDING_IN_TURN)])
      steps.push({ act: [pick(ENDING_IN_TURN)] })
    } else if (below(8) === 0) {
      steps.push({ send: head('POST /', { 'Transfer-Encoding': 'chunked' }) }, { send: pick(CHUNKED_ENDS) })
      onArrival.push(some())
    } else {
      const text = REQUESTS[pick(below(3) ? USUAL : Object.keys(REQUESTS))]
      const cuts = Array.from({ length: below(3) }, () => 1 + below(text.length - 1))
      cuts.sort((a, b) => a - b)
      for (const [at, start] of [0, ...cuts].entries()) {
        steps.push({ send: text.slice(start, cuts[at]) })
        if (below(3) === 0) steps.push({ act: actions() })
        if (below(12) === 0) steps.push({ leave: pick(['end', 'resetAndDestroy']) })
      }
      onArrival.push(actions())
    }
    steps.push({ act: actions() }, { act: ['read', pick(ENDING)] })
  }
  return { steps: [...steps, { leave: pick(['end', 'resetAndDestroy']) }], onArrival }
}

/** Starts a server and connects to it. `play(step)` acts, and `seen()` gives all that has happened. */
async function startScript(http, { onArrival }) {
  const logs = { server: [], socket: [] }
  const exchanges = []
  const note = (emitter, log, events) => {
    for (const event of events) emitter.on(event, (value) => log.push(value?.code ? `${event} ${value.code}` : event))
  }
  const act = (exchange, names) => {
    for (const name of names) if (!exchange.res.writableEnded) ACTIONS[name](exchange)
  }
  const server = http.createServer({ keepAliveTimeout: 600_000 }, (req, res) => {
    const [reqLog, resLog] = [[`${req.method} ${req.rawHeaders}`], []]
    const exchange = { req, res, socket: req.socket, log: (entry) => resLog.push(entry) }
    const number = exchanges.push(exchange)
    Object.assign(logs, { [`request ${number}`]: reqLog, [`response ${number}`]: resLog })
    // Node never tells a request that its body was cut after the reply. The engine aborts it.
    const isForgotten = () => logs[`response ${number}`].includes('finish') && !req.complete
    note(req, { push: (entry) => isForgotten() || reqLog.push(entry) }, ['aborted', 'error', 'close'])
    req.on('end', () => reqLog.push(`end ${req.complete} ${req.rawTrailers}`))
    note(res, resLog, ['drain', 'finish', 'close'])
    if (number === 1) note(req.socket, logs.socket, ['end', 'error', 'close'])
    // The engine would give a whole body the length that Node leaves out.
    if (req.httpVersion === '1.0') res.flushHeaders()
    act(exchange, onArrival[number - 1] ?? [])
  })
  // A listener would take the answer away from the server.
  server.emit = (event, ...args) => {
    if (event === 'clientError') logs.server.push(args[0].code)
    return http.Server.prototype.emit.call(server, event, ...args)
  }
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const wire = new Wire(net.connect({ port: server.address().port, host: '127.0.0.1', noDelay: true }))
  await once(wire.socket, 'connect')

  return {
    play({ send, act: names, leave }) {
      const open = exchanges.find(({ res }) => !res.writableEnded && !res.destroyed)
      if (names && open) act(open, names)
      else if (send && wire.socket.writable) wire.send(send)
      else if (leave && wire.socket.writable) wire.socket[leave]()
    },
    seen() {
      const received = withChunksJoined(normalized(wire.text)).replace(/x{100,}/g, (run) => `${run.length} bytes`)
      return structuredClone({ ...logs, received, isClosed: wire.closed })
    },
    stop() {
      wire.socket.destroy()
      server.close().closeAllConnections()
    },
  }
}

module.exports = { makeScript, startScript }

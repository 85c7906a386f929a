'use strict'
// What a response puts on the wire, compared byte for byte with Node's.

const assert = require('node:assert/strict')
const { ServerResponse, IncomingMessage } = require('node:http')
const { test } = require('node:test')
const { head, sleep } = require('../support/client')
const { codeOf, handling, likeNode, sending, serveHttp } = require('../support/node-http')
const { seeded } = require('../support/random')

const LAST = head('GET /', { Connection: 'close' })
/** A later Node joins the writes of one tick into a chunk. */
const apart = async (res, ...pieces) => {
  for (const piece of pieces) await new Promise((resolve) => res.write(piece, resolve))
}

const HANDLERS = {
  'a whole body': (res) => res.setHeader('Content-Type', 'text/plain').end('é東'),
  'no body': (res) => res.end(),
  'bytes of a view': (res) => res.end(new Uint8Array([1, 2, 3, 4]).subarray(1, 3)),
  'a body in an encoding': (res) => res.end('ff00', 'hex'),
  'a head before its body': (res) => res.writeHead(201, { 'X-A': '1' }).end('body'),
  'a head and no body': (res) => res.writeHead(200).end(),
  'a reason of its own': (res) => res.writeHead(200, 'Fine: yes').end('a'),
  'an empty reason': (res) => res.writeHead(404, '').end('a'),
  "Node's reason for a status": (res) => Object.assign(res, { statusCode: 418 }).end(),
  'an unknown status': (res) => Object.assign(res, { statusCode: 799 }).end(),
  'names in any spelling': (res) =>
    res.setHeader('ETag', '"a"').setHeader('x-lower', 1).setHeader('WWW-Authenticate', 'Basic').end(),
  'a list of values': (res) => res.setHeader('Set-Cookie', ['a=1', 'b=2']).appendHeader('set-cookie', 'c=3').end(),
  'a flat list of headers': (res) => res.writeHead(200, ['A', '1', 'B', '2', 'a', '3']).end(),
  'pairs of headers': (res) => res.writeHead(200, Object.entries({ A: '1', B: ['2', '3'] })).end(),
  'headers from a Map': (res) => res.setHeaders(new Map([['X-Map', 'm']])).end(),
  'a removed header': (res) => {
    res.setHeader('A', '1').setHeader('B', '2').removeHeader('a')
    res.end()
  },
  'a date of its own': (res) => res.setHeader('date', 'Thu, 01 Jan 1970 00:00:00 GMT').end(),
  'no date': (res) => Object.assign(res, { sendDate: false }).end('body'),
  'a removed date, and pieces': (res) => {
    res.setHeader('ETag', 'a').removeHeader('Date')
    apart(res, 'a').then(() => res.end('b'))
  },
  'only a date of its own': (res) => Object.assign(res, { sendDate: false }).setHeader('date', 'today').end(),
  'a Keep-Alive of its own': (res) => res.setHeader('Keep-Alive', 'timeout=9').end(),
  'a declared length': (res) => res.setHeader('content-length', 2).end('ab'),
  'chunking on request': (res) => res.setHeader('Transfer-Encoding', 'chunked').end('ab'),
  'a removed length': (res) => {
    res.removeHeader('Content-Length')
    res.end('ab')
  },
  'no content': (res) => Object.assign(res, { statusCode: 204 }).end('ignored'),
  'not modified': (res) => res.writeHead(304, { ETag: 'a' }).end(),
  pieces: (res) => apart(res, 'a', '', Buffer.from('bc')).then(() => res.end('d')),
  'pieces that look like the last chunk': (res) => apart(res, '0\r\n\r\n').then(() => res.end()),
  'pieces under a length, ended late': async (res) => {
    await apart(res.setHeader('Content-Length', 2), 'a', 'b')
    res.end()
  },
  'a flushed head': (res) => {
    res.flushHeaders()
    setImmediate(() => res.end('late'))
  },
  'declared trailers': (res) => {
    res.setHeader('Trailer', 'X-Sum').addTrailers({ 'X-Sum': 'a: b' })
    res.end('body')
  },
  'undeclared trailers': async (res) => {
    await apart(res, '0\r\n\r\n')
    res.addTrailers({ 'X-One': ['1', '2'], 'X-Two': '' })
    res.end()
  },
  'trailers on a whole body, which drops them': (res) => {
    res.addTrailers({ 'X-Sum': '1' })
    res.end('body')
  },
  'interim replies': (res) => {
    res.writeProcessing()
    res.writeEarlyHints({ link: ['</a.css>; rel=preload', '</b.js>; rel=preload'], 'X-Trace': '1' })
    res.writeContinue()
    res.end('final')
  },
}

/** Express changes the prototype of every response to one that knows nothing of the engine. */
const swapped = (res) => Object.setPrototypeOf(res, Object.create(ServerResponse.prototype))

for (const [name, handler] of Object.entries(HANDLERS)) {
  test(`as in Node: ${name}`, async (t) => {
    const setUp = handling((req, res) => handler(req.url === '/swapped' ? swapped(res) : res))
    const { outcome } = await likeNode(t, setUp, sending(head('GET /') + head('GET /swapped') + LAST))
    assert.equal(outcome.match(/HTTP\/1\.1 [2-9]/g).length, 3)
  })
}

test('HEAD gets the head alone', async (t) => {
  const setUp = handling((req, res) => (req.url === '/sized' ? res.setHeader('Content-Length', 4) : res).end('body'))
  await likeNode(t, setUp, sending(head('HEAD /') + head('HEAD /sized') + LAST))
})

test('a reply that says close ends the connection', async (t) => {
  const setUp = handling((_, res) => res.setHeader('Connection', 'close').end('bye'))
  await likeNode(t, setUp, sending(head('GET /')))
})

test('uniqueHeaders puts a list on one line', async (t) => {
  const setUp = handling((_, res) => res.setHeader('X-List', ['a', 'b']).end())
  const { outcome } = await likeNode(t, setUp, sending(LAST), { uniqueHeaders: ['x-list'] })
  assert.match(outcome, /X-List: a; b/)
})

test('an interim reply leaves before the final one is ready', async (t) => {
  let finish
  const setUp = handling((_, res) => {
    res.writeEarlyHints({ link: '</a.css>; rel=preload' })
    finish = () => res.end('final')
  })
  const wire = await (await serveHttp(t, setUp)).connect()
  await wire.send(LAST).received('103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n')
  finish()
  assert.match(await wire.ended(), /\r\n\r\nHTTP\/1.1 200 OK.*final$/s)
})

test('an interim reply waits for the large reply before it', async (t) => {
  const large = 'x'.repeat(8 * 2 ** 20)
  const setUp = handling((req, res) => {
    if (req.url === '/') res.writeProcessing()
    res.end(req.url === '/' ? 'small' : large)
  })
  const wire = await (await serveHttp(t, setUp)).connect()
  wire.send(head('GET /large') + LAST).socket.pause()
  await sleep(50)
  wire.socket.resume()
  assert.ok((await wire.ended()).includes(`${large}HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 200`))
})

test('an HTTP/1.0 client gets no interim reply, chunk or trailer', async (t) => {
  const setUp = handling((_, res) => {
    res.writeProcessing()
    res.write('a')
    res.addTrailers({ 'X-Sum': '1' })
    res.end('b')
  })
  const text = await sending('GET / HTTP/1.0\r\n\r\n')(await serveHttp(t, setUp))
  assert.equal(text, 'HTTP/1.1 200 OK\r\nConnection: close\r\nDate: *\r\n\r\nab')
})

test('a final status of 1xx is sent, and ends the connection', async (t) => {
  const setUp = handling((req, res) => res.writeHead(Number(req.url.slice(1)), { 'X-A': 'b' }).end())
  const served = await serveHttp(t, setUp)
  assert.match(await sending(head('GET /101'))(served), /^HTTP\/1.1 101 Switching Protocols\r\n.*X-A: ?b\r\n\r\n$/s)
  assert.match(await sending(head('GET /102'))(served), /^HTTP\/1.1 102 Processing\r\n.*X-A: ?b\r\n\r\n$/s)
})

test("mistakes throw Node's errors", async (t) => {
  const setUp = handling((_, res, log) => {
    const values = ['fine']
    const before = [
      () => res.setHeader('a b', '1'),
      () => res.setHeader('', '1'),
      () => res.setHeader(7, '1'),
      () => res.setHeader('A', 'b\nc'),
      () => res.setHeader('A', ['b', '東']),
      () => res.setHeader('A', undefined),
      () => res.getHeader(7),
      () => res.writeHead(99),
      () => res.writeHead(200, 'OK', { A: 'b\r\n' }),
      () => res.writeHead(200, 'OK', ['odd']),
      () => res.writeHead(200, 'a\nb'),
      () => res.write(7),
      () => res.write(null),
      () => res.end({}),
      () => res.writeEarlyHints({ link: 'no link' }),
    ]
    log(before.map(codeOf))
    res.setHeader('B', values).writeHead(200, 'OK')
    log([() => res.setHeader('A', '1'), () => res.removeHeader('B'), () => res.writeHead(200)].map(codeOf))
    res.on('error', ({ code }) => log(code)).end()
    res.write('late')
  })
  const { log } = await likeNode(t, setUp, async (served) => {
    await served.ask('GET /')
    await served.logged('ERR_STREAM_WRITE_AFTER_END')
  })
  assert.ok(!log.flat().includes('no error'))
})

test('strictContentLength and rejectNonStandardBodyWrites are enforced', async (t) => {
  const setUp = handling((req, res, log) => {
    res.strictContentLength = true
    res.writeHead(200, { 'Content-Length': 2 })
    log(codeOf(() => res.write('abc')))
    res.end(req.method === 'HEAD' ? undefined : 'ab')
  })
  const exercise = sending(head('HEAD /') + LAST)
  const { log } = await likeNode(t, setUp, exercise, { rejectNonStandardBodyWrites: true })
  assert.deepEqual(log, ['ERR_HTTP_BODY_NOT_ALLOWED', 'ERR_HTTP_CONTENT_LENGTH_MISMATCH'])
})

test('a value that turns bad after it was set never splits the head', async (t) => {
  const setUp = handling((req, res, log) => {
    const value = req.url === '/list' ? ['fine'] : { text: 'fine', toString: () => value.text }
    res.setHeader('A', value)
    value.text = 'a\nX-Injected:yes'
    value.push?.(value.text)
    log(codeOf(() => res.end()))
    res.removeHeader('A')
    res.end()
  })
  const served = await serveHttp(t, setUp)
  for (const path of ['/list', '/object'])
    assert.equal((await served.ask(`GET ${path}`)).headers['x-injected'], undefined)
  assert.deepEqual(served.log, ['ERR_INVALID_CHAR', 'ERR_INVALID_CHAR'])
})

test('patches of writeHead, write and end see the calls that they see in Node', async (t) => {
  const setUp = handling((req, res, log) => {
    const holder = req.url === '/own' ? res : Object.getPrototypeOf(swapped(res))
    for (const name of ['setHeader', 'writeHead', 'write', 'end']) {
      const original = holder[name]
      holder[name] = function (...args) {
        log(name, ...args)
        return original.apply(this, args)
      }
    }
    res.setHeader('A', '1').end('whole')
  })
  const { log } = await likeNode(t, setUp, sending(head('GET /own') + LAST))
  assert.equal(log.length, 6)
})

test('the classes given as options are used, overrides included', async (t) => {
  class Request extends IncomingMessage {
    greeting = 'hello'
  }
  class Response extends ServerResponse {
    end(text) {
      return super.end(text.toUpperCase())
    }
  }
  const setUp = handling((req, res) => res.end(req.greeting))
  const { outcome } = await likeNode(t, setUp, sending(LAST), { IncomingMessage: Request, ServerResponse: Response })
  assert.match(outcome, /HELLO$/)
})

test('random sequences of calls give the replies and the errors that they give in Node', async (t) => {
  const random = seeded(11)
  const name = () => random.pick(['X-A', 'x-a', 'ETag', 'Set-Cookie', 'Vary', 'bad name'])
  const value = () => random.pick(['1', 2, ['a', 'b'], 'a b', 'bad\n'])
  const steps = [
    () => ['setHeader', name(), value()],
    () => ['appendHeader', name(), value()],
    () => ['removeHeader', name()],
    () => ['getHeader', name()],
    () => ['hasHeader', name()],
    () => ['getHeaders'],
    () => ['getRawHeaderNames'],
    () => ['writeHead', random.pick([200, 204, 404]), { [random.pick(['X-A', 'X-B'])]: 'given' }],
    () => ['write', random.text('ab東', random.below(4))],
    () => ['flushHeaders'],
  ]
  const script = () => Array.from({ length: random.below(6) }, () => random.pick(steps)())
  const scripts = Array.from({ length: 150 }, () => [...script(), ['end', random.pick([undefined, '', 'last'])]])
  const setUp = handling((req, res, log) => {
    for (const [method, ...args] of structuredClone(scripts[req.url.slice(1)])) {
      const code = codeOf(() => {
        const result = res[method](...args)
        if (result !== res) log(JSON.stringify(result))
      })
      log(req.url, method, code, res.headersSent, res.writableEnded)
    }
  })
  await likeNode(t, setUp, async (served) => {
    const replies = []
    for (const index of scripts.keys()) {
      const { status, reason, headers, text } = await served.ask(`GET /${index}`)
      replies.push({ status, reason, text, ...headers, date: undefined })
    }
    return replies
  })
})

test('an HTTP/1.0 client that asks to keep its connection is told one thing or the other', async (t) => {
  const setUp = handling((req, res) => res.writeHead(200, req.url === '/kept' ? { 'Content-Length': 1 } : {}).end('a'))
  const request = (path) => `GET ${path} HTTP/1.0\r\nConnection: keep-alive\r\n\r\n`
  const text = await sending(request('/kept') + request('/closed'))(await serveHttp(t, setUp))
  assert.deepEqual(text.match(/^Connection: .*/gm), ['Connection: keep-alive', 'Connection: close'])
})

test('a transfer coding other than chunked is sent as it is', async (t) => {
  const setUp = handling((req, res) => res.writeHead(200, { 'Transfer-Encoding': req.url.slice(1), A: '1' }).end('a'))
  for (const coding of ['identity', 'gzip', 'gzip,chunked']) {
    await likeNode(t, setUp, sending(head(`GET /${coding}`, { Connection: 'close' })))
  }
})

test('shouldKeepAlive = false closes the connection though Connection was removed', async (t) => {
  const setUp = handling((_, res) => {
    res.removeHeader('Connection')
    Object.assign(res, { shouldKeepAlive: false }).end('body')
  })
  const served = await serveHttp(t, setUp, { options: { keepAliveTimeout: 0 } })
  assert.match(await sending(head('GET /'))(served), /body$/)
})

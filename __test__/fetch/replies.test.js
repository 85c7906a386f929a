'use strict'
// What goes on the wire for each kind of Response, and for handlers that fail.

const assert = require('node:assert/strict')
const { Readable } = require('node:stream')
const { test } = require('node:test')
const { gate, head } = require('../support/client')
const { serveFetch } = require('../support/fetch')

const Real = Response
const CLASSES = { light: () => Response, real: () => Real }

for (const [kind, classOf] of Object.entries(CLASSES)) {
  const replyTo = async (t, make, line = 'GET /') => (await serveFetch(t, () => make(classOf()))).ask(line)

  test(`a ${kind} Response with a whole body has its length`, async (t) => {
    const bodies = ['é東', Buffer.from('é東'), 'x'.repeat(300_000)]
    if (kind === 'light') bodies.push(new Blob(['é', '東']))
    for (const body of bodies) {
      const reply = await replyTo(t, (Class) => new Class(body))
      const expected = await new Real(body).text()
      assert.deepEqual([reply.text, reply.headers['content-length']], [expected, `${Buffer.byteLength(expected)}`])
    }
  })

  test(`a ${kind} Response keeps its status, reason and each cookie`, async (t) => {
    const cookies = ['a=1; Expires=Wed, 01 Jan 2070 00:00:00 GMT', 'b=2']
    const reply = await replyTo(t, (Class) => {
      const response = new Class('x', { status: 299, statusText: 'Fine', headers: { 'Set-Cookie': cookies[0] } })
      response.headers.append('set-cookie', cookies[1])
      return response
    })
    assert.deepEqual([reply.status, reply.reason, reply.headers['set-cookie']], [299, 'Fine', cookies])
    assert.equal(reply.headers['content-type'], 'text/plain;charset=UTF-8')
  })

  test(`a ${kind} Response may be a redirect, a form or a Node stream`, async (t) => {
    const moved = await replyTo(t, (Class) => Class.redirect('http://a.test/b', 308))
    assert.deepEqual([moved.status, moved.headers.location, moved.text], [308, 'http://a.test/b', ''])
    const form = new FormData()
    form.set('a', 'é')
    const { bytes, headers } = await replyTo(t, (Class) => new Class(form))
    assert.equal((await new Real(bytes, { headers }).formData()).get('a'), 'é')
    assert.equal((await replyTo(t, (Class) => new Class(Readable.from([Buffer.from('ab')])))).text, 'ab')
  })

  test(`a ${kind} Response with a header that HTTP cannot carry gets 500`, async (t) => {
    assert.equal((await replyTo(t, (Class) => new Class('x', { headers: { a: 'b\x01c' } }))).status, 500)
  })
}

test('a Response that is wrapped again keeps its length, and a wrong length is put right', async (t) => {
  const { ask } = await serveFetch(t, () => {
    const inner = new Response('four', { headers: { 'content-length': '99' } })
    return new Response(inner.body, inner)
  })
  const { text, headers } = await ask('GET /')
  assert.deepEqual([text, headers['content-length']], ['four', '4'])
})

test('text of any length and width goes out as UTF-8', async (t) => {
  const texts = ['a', 'é', '東', '🙂', '\ud800'].flatMap((unit) =>
    [1535, 1536, 65536, 65537].map((n) => unit.repeat(n)),
  )
  const { ask } = await serveFetch(t, (request) => new Response(texts[new URL(request.url).pathname.slice(1)]))
  const replies = await Promise.all(texts.map((_, index) => ask(`GET /${index}`)))
  for (const [index, text] of texts.entries()) assert.ok(replies[index].bytes.equals(Buffer.from(text)), `${index}`)
})

test('one Response with a whole body may answer many requests', async (t) => {
  let constant
  const { ask } = await serveFetch(t, () => (constant ??= new Response('same')))
  for (let round = 0; round < 2; round++) assert.equal((await ask('GET /')).text, 'same')
})

async function spent() {
  const response = new Response('x')
  await response.text()
  return response
}

const FAILURES = [
  ['throws', () => assert.fail('boom'), 'UNODE_HANDLER_FAILED', /threw for GET \/a: .*boom/],
  ['rejects', () => Promise.reject(new Error('boom')), 'UNODE_HANDLER_FAILED', /threw for GET \/a: .*boom/],
  ['rejects with no Error', () => Promise.reject(Object.create(null)), 'UNODE_HANDLER_FAILED', /threw/],
  [
    'rejects with an Error whose message is no text',
    () => Promise.reject(Object.assign(new Error(), { message: Object.create(null) })),
    'UNODE_HANDLER_FAILED',
    /threw/,
  ],
  ['returns nothing', () => {}, 'UNODE_INVALID_RESPONSE', /returned undefined, which is not a Response/],
  ['returns text', async () => 'hi', 'UNODE_INVALID_RESPONSE', /returned 'hi', which is not a Response/],
  ['returns a look-alike', () => ({ status: 200 }), 'UNODE_INVALID_RESPONSE', /not a Response/],
  ['returns Response.error()', () => Response.error(), 'UNODE_INVALID_RESPONSE', /Response\.error/],
  ['returns a Response that is read', spent, 'UNODE_INVALID_RESPONSE', /already read/],
]

for (const [what, handler, code, message] of FAILURES) {
  test(`a handler that ${what} gets 500, and one log line that says so`, async (t) => {
    const { ask, logged } = await serveFetch(t, handler)
    assert.equal((await ask('GET /a?secret')).status, 500)
    assert.deepEqual(
      logged.map((error) => error.code),
      [code],
    )
    assert.match(logged[0].message, message)
  })
}

test('showError and showStack decide what a 500 tells, and production tells nothing', async (t) => {
  const fail = () => Promise.reject(new Error('<b>detail'))
  const replyWith = async (options) => (await serveFetch(t, fail, options)).ask('GET /')
  const before = { ...process.env }
  t.after(() => {
    process.env = before
  })
  process.env.NODE_ENV = 'development'
  const shown = await replyWith()
  assert.equal(shown.text, 'Internal Server Error: Error: <b>detail')
  assert.match(shown.headers['content-type'], /^text\/plain/)
  assert.equal((await replyWith({ showError: false })).text, 'Internal Server Error')
  assert.match((await replyWith({ showStack: true })).text, /detail\n +at .*replies\.test\.js/)
  process.env.NODE_ENV = 'production'
  assert.equal((await replyWith()).text, 'Internal Server Error')
  assert.match((await replyWith({ showError: true })).text, /detail/)
})

test('an error that has its own Response is sent as that', async (t) => {
  const error = Object.assign(new Error(), { getResponse: () => new Response('who?', { status: 401 }) })
  const { ask, logged } = await serveFetch(t, () => Promise.reject(error))
  assert.deepEqual([(await ask('GET /')).status, logged], [401, []])
})

test('a log that throws does not cost the reply', async (t) => {
  const fallback = t.mock.method(console, 'error', () => {})
  const { ask } = await serveFetch(t, () => {}, { log: { error: () => assert.fail('no log') } })
  assert.equal((await ask('GET /')).status, 500)
  assert.equal(fallback.mock.callCount(), 1)
})

for (const globals of [true, false]) {
  test(`bodyLimit caps a body that is read whole, but no stream, with globals ${globals}`, async (t) => {
    const readers = {
      '/text': (request) => request.text(),
      '/blob': async (request) => (await request.blob()).text(),
      '/clone': (request) => request.clone().text(),
      '/stream': (request) => new Response(request.body).text(),
    }
    const handler = async (request) => new Response(await readers[new URL(request.url).pathname](request))
    const { ask } = await serveFetch(t, handler, { globals, bodyLimit: 10 })
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
      for (const path of Object.keys(readers)) {
        assert.equal((await ask(`POST ${path}`, { headers, body: '0123456789' })).text, '0123456789')
        const over = await ask(`POST ${path}`, { headers, body: '0123456789a' })
        assert.equal(over.status, path === '/stream' ? 200 : 413, path)
      }
    }
  })
}

test('a subclass of Response is sent as its getters describe it', async (t) => {
  const handler = ({ url }) => {
    class Teapot extends Response {
      get status() {
        return 418
      }
      get headers() {
        return new Headers({ 'x-kind': 'tea' })
      }
    }
    return url.endsWith('/copy') ? new Response('hot', new Teapot()) : new Teapot('hot')
  }
  const { ask } = await serveFetch(t, handler)
  for (const line of ['GET /', 'GET /copy']) {
    const { status, headers, text } = await ask(line)
    assert.deepEqual([status, headers['x-kind'], headers['content-length'], text], [418, 'tea', '3', 'hot'])
  }
})

test('an H3 body that can only be piped is sent, and is aborted when the client leaves', async (t) => {
  const { H3 } = await import('h3')
  const aborted = gate()
  const app = new H3()
    .get('/whole', () => ({ pipe: (to) => to.end('page') }))
    .get('/endless', () => ({ pipe: (to) => to.write('shell'), abort: aborted.open }))
  const { ask, connect } = await serveFetch(t, app.fetch)
  assert.equal((await ask('GET /whole')).text, 'page')
  const wire = await connect()
  await wire.send(head('GET /endless')).received('shell')
  wire.socket.destroy()
  await aborted
})

'use strict'
// The Request that a handler gets, against one that Node makes from the same parts.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { conninfo } = require('unode-rs/fetch')
const { gate, head } = require('../support/client')
const { serveFetch } = require('../support/fetch')
const { compareMembers, looksOf, namesOf, outcome } = require('../support/members')
const { seeded } = require('../support/random')

const Real = Request

/** Gives a function that sends a request and resolves to its Request, once the reply has come. */
async function catcher(t, options) {
  let caught
  const keep = (request) => {
    caught = request
    return new Response(null)
  }
  const { ask } = await serveFetch(t, keep, options)
  return async (line, { headers, body } = {}) => {
    caught = undefined
    await ask(line, { headers: { host: 'a.test', ...headers }, body })
    return caught
  }
}

const typed = (type, body) => ({ headers: { 'content-type': type }, body })
const MULTIPART = '--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhi\r\n--b--\r\n'
const REQUESTS = {
  'no body': ['GET /a?b=c', { headers: { 'x-many': ['1', '2'] } }],
  JSON: ['POST /', typed('application/json', '{"a":1}')],
  'wide text': ['PUT /', typed('text/plain', '\ufeff"é東"')],
  'a form': ['PATCH /', typed('application/x-www-form-urlencoded', 'a=1&a=2')],
  'a multipart form': ['POST /', typed('multipart/form-data; boundary=b', MULTIPART)],
  'a body that follows its head': ['POST /', typed('application/json', `"${'x'.repeat(40_000)}"`)],
}

for (const globals of [true, false]) {
  for (const [what, [line, parts]] of Object.entries(REQUESTS)) {
    test(`with ${what} and globals ${globals}, every member agrees with Node's`, async (t) => {
      const receive = await catcher(t, { globals })
      const [method, target] = line.split(' ')
      const headers = [...(await receive(line, parts)).headers]
      const both = async (action) => {
        const real = new Real(`http://a.test${target}`, { method, headers, body: parts.body })
        return [await action(await receive(line, parts)), await action(real)]
      }
      await compareMembers(both, new Real('http://a.test'))
      const copies = [
        (request) => new Request(request),
        (request) => new Request(request, { method: 'POST', body: 'other' }),
        (request) => new Request('http://b.test/', request),
        (request) => new (class extends Request {})(request),
      ]
      for (const copy of copies) {
        const twice = async (request) => [
          await outcome(() => copy(request)),
          request.bodyUsed,
          await outcome(() => copy(request)),
        ]
        assert.deepEqual(...(await both(twice)), String(copy))
      }
    })
  }
}

test('it looks like a real one, also in a log', async (t) => {
  const request = await (await catcher(t))('GET /a')
  const real = new Real('http://a.test/a', { headers: { host: 'a.test', connection: 'close' } })
  assert.deepEqual(looksOf(request), looksOf(real))
  assert.deepEqual(looksOf(request.headers), looksOf(real.headers))
  assert.ok(request instanceof Request && request instanceof Real && request.headers instanceof Headers)
  assert.equal(request.constructor, Request)
  assert.equal(request.headers, request.headers)
  assert.equal(request.signal, request.signal)
})

test("its headers agree with Node's, before and after a change", async (t) => {
  const receive = await catcher(t)
  const sent = { 'x-b': ['1', '2'], 'x-a': 'café', 'x-empty': '', 'set-cookie': ['a=1', 'b=2'] }
  const pairs = Object.entries({ ...sent, host: 'a.test', connection: 'close' })
  const lines = pairs.flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
  const argumentLists = [[], ['X-B'], ['x-empty'], ['none'], ['a b'], ['x-a:caf'], [''], [7], ['X-A', 'v'], ['a', '\n']]
  for (const name of namesOf(new Headers())) {
    for (const args of argumentLists) {
      const use = async (headers) => [await outcome(() => headers[name](...args)), headers.get('x-a'), [...headers]]
      const ours = await receive('GET /', { headers: sent })
      assert.deepEqual(await use(ours.headers), await use(new Headers(lines)), `${name}(${args})`)
    }
  }
  const request = await receive('GET /')
  request.headers.set('x-added', '1')
  assert.equal(new Request(request).headers.get('x-added'), '1')
  assert.equal(new Headers(request.headers).get('x-added'), '1')
  request.headers.forEach((_value, _name, headers) => void assert.equal(headers, request.headers))
})

test('its URL is what the URL parser gives', async (t) => {
  const { connect } = await serveFetch(t, (request) => new Response(`[[${request.url}]]`))
  const random = seeded(5)
  const pieces = [...`/./?%'|^[]{}\\~;=&@:*a`, '..', '%2e', '%2E', '%41', '//', '\xc3\xa9']
  const wire = await connect()
  for (let round = 0; round < 300; round++) {
    const target = `/${Array.from({ length: random.below(7) }, () => random.pick(pieces)).join('')}`
    const Host = random.pick(['a.test', 'A.Test:80', 'a.test:8080', '[::1]:81', '0x7f.1'])
    wire.text = ''
    const text = await wire.send(head(`GET ${target}`, { Host })).received(/\[\[.*]]$/)
    const expected = new URL(`http://${Host}${Buffer.from(target, 'latin1')}`).href
    assert.equal(text.slice(text.indexOf('[[')), `[[${expected}]]`, target)
  }
})

test('a Host that would change the path or the user gets 400', async (t) => {
  const { ask } = await serveFetch(t, () => new Response('served'))
  for (const host of ['a.test/admin', 'a.test?', 'a.test#', 'user@a.test', 'a.test\\b', 'a b', 'a:b', '[::1']) {
    assert.equal((await ask('GET /', { headers: { host } })).status, 400, host)
  }
})

test('other forms of target give a URL with the true scheme', async (t) => {
  const receive = await catcher(t)
  assert.equal((await receive('GET https://b.test/c?d')).url, 'http://b.test/c?d')
  assert.equal((await receive('OPTIONS *')).url, 'http://a.test/')
})

test('without Host, the URL has defaultHost or the address of the server', async (t) => {
  const echo = (request) => new Response(request.url)
  const plain = await serveFetch(t, echo)
  assert.ok((await (await plain.connect()).send('GET /a HTTP/1.0\r\n\r\n').ended()).endsWith(`${plain.url}/a`))
  const named = await serveFetch(t, echo, { defaultHost: 'b.test' })
  await (await named.connect()).send('GET /a HTTP/1.1\r\n\r\n').received('http://b.test/a')
})

test('a method that Node will not construct still arrives, and can be cloned', async (t) => {
  for (const globals of [true, false]) {
    const request = await (await catcher(t, { globals }))('TRACE /')
    assert.equal(request.method, 'TRACE')
    if (globals) assert.equal(request.clone().method, 'TRACE')
  }
})

test('a GET has no body, even if one was sent', async (t) => {
  const request = await (await catcher(t))('GET /', { headers: { 'content-length': 1 }, body: 'x' })
  assert.deepEqual([request.body, await request.text()], [null, ''])
})

test('a body that arrives after the reply can still be read', async (t) => {
  const arrived = gate()
  const { connect } = await serveFetch(t, (request) => {
    arrived.open(request)
    return new Response('accepted', { status: 202 })
  })
  const wire = (await connect()).send(head('POST /', { 'Content-Length': 4 }))
  await wire.received('accepted')
  wire.send('late')
  assert.equal(await (await arrived).text(), 'late')
})

test('a long body that nobody was reading at the reply fails clearly', async (t) => {
  const receive = await catcher(t)
  const request = await receive('POST /', { headers: { 'content-length': 2 ** 21, connection: 'keep-alive' } })
  await assert.rejects(request.text(), { code: 'UNODE_BODY_DISCARDED' })
})

test('conninfo gives the peer, for a Request and for its copies', async (t) => {
  for (const globals of [true, false]) {
    const answer = (request) => Response.json([conninfo(request), conninfo(request.clone())])
    const wire = await (await serveFetch(t, answer, { globals })).connect()
    const peer = { address: '127.0.0.1', port: wire.socket.localPort, family: 'IPv4' }
    await wire.send(head('GET /', { 'X-Forwarded-For': '192.0.2.1' })).received(JSON.stringify([peer, peer]))
  }
  assert.throws(() => conninfo(new Request('http://a.test')), { code: 'UNODE_INVALID_ARGUMENT' })
  assert.throws(() => conninfo(null), { code: 'UNODE_INVALID_ARGUMENT' })
})

test('the URL and the address follow a proxy only if it is trusted', async (t) => {
  const headers = { 'x-forwarded-for': '2001:db8::1', 'x-forwarded-proto': 'https', 'x-forwarded-host': 'b.test' }
  assert.equal((await (await catcher(t))('GET /', { headers })).url, 'http://a.test/')
  const request = await (await catcher(t, { trustProxy: 1 }))('GET /', { headers })
  assert.equal(request.url, 'https://b.test/')
  assert.deepEqual(conninfo(request), { address: '2001:db8::1', port: undefined, family: 'IPv6' })
})

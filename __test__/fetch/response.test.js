'use strict'
// The global Response that `serve` installs, against Node's own.

const assert = require('node:assert/strict')
const { Readable } = require('node:stream')
const { test } = require('node:test')
const { serve } = require('unode-rs/fetch')
const { compareMembers, looksOf, namesOf, outcome } = require('../support/members')

const Real = Response
serve({ fetch() {}, listen: false })
const Light = Response

const streamOf = (text) => new Blob([text]).stream()
const FORM = { headers: { 'content-type': 'application/x-www-form-urlencoded' } }

const ARGUMENTS = {
  nothing: () => [],
  null: () => [null, null],
  'empty text': () => [''],
  text: () => ['é東🙂'],
  JSON: () => ['{"a":[1]}', { status: 201, statusText: 'Made', headers: { 'Content-Type': 'application/json' } }],
  'a byte order mark': () => ['\ufeff{"a":1}'],
  'a lone surrogate': () => ['"\ud800"'],
  'a form as text': () => ['a=1&b=%C3%A9', FORM],
  'a Buffer': () => [Buffer.from('[1]')],
  'bytes that are not UTF-8': () => [Uint8Array.of(0xff, 0x41)],
  'a view into a larger buffer': () => [new DataView(Uint8Array.of(48, 49, 50, 51).buffer, 1, 2)],
  'wide numbers': () => [Uint16Array.of(0x3231)],
  'an ArrayBuffer': () => [Uint8Array.of(55).buffer],
  'a Blob': () => [new Blob(['12'], { type: 'text/x-number' })],
  'a Blob without a type': () => [new Blob(['12'])],
  URLSearchParams: () => [new URLSearchParams({ a: 'é &' })],
  'a stream': () => [streamOf('a=1'), FORM],
  'a Node stream': () => [Readable.from([Buffer.from('12')])],
  'a number': () => [12],
  'an object': () => [{ toString: () => 'null' }],
  'header pairs': () => ['x', { headers: ['a=1', 'b=2'].map((cookie) => ['Set-Cookie', cookie]) }],
  'one name in two cases': () => ['x', { headers: { 'X-A': '1', 'x-a': '2' } }],
  Headers: () => ['x', { headers: new Headers({ a: '1', b: '' }) }],
  'a Map of headers': () => ['x', { headers: new Map([['a', '1']]) }],
  'header values to convert': () => ['x', { headers: { a: 1, b: ' padded\t', c: ['x', 'y'], d: undefined } }],
  'inherited headers': () => ['x', { headers: Object.create({ a: '1' }) }],
  'a status to convert': () => [null, { status: '404.5', statusText: 7 }],
  'a Response for options': (Class) => ['x', new Class('y', { status: 418, statusText: 'Tea', headers: { a: '1' } })],
  'the body of another': (Class) => [new Class('12').body],
}

for (const [what, make] of Object.entries(ARGUMENTS)) {
  test(`made from ${what}, every member agrees with Node's`, async () => {
    const both = (action) => Promise.all([Light, Real].map((Class) => action(new Class(...make(Class)))))
    assert.deepEqual(...(await both(looksOf)))
    await compareMembers(both, new Real())
  })
}

function lockedStream() {
  const stream = streamOf('x')
  stream.getReader()
  return stream
}

const USES = {
  'a status below 200': (Class) => new Class(null, { status: 101 }),
  'a status above 599': (Class) => new Class(null, { status: 600 }),
  'a body with 204': (Class) => new Class('', { status: 204 }),
  'a line break in the status text': (Class) => new Class(null, { statusText: 'a\r\nb' }),
  'a line break in a header': (Class) => new Class(null, { headers: { a: 'b\r\nc: d' } }),
  'a space in a name': (Class) => new Class(null, { headers: { 'a b': 'c' } }),
  'wide text in a header': (Class) => new Class(null, { headers: { a: '東' } }),
  'a short pair': (Class) => new Class(null, { headers: [['a']] }),
  'null headers': (Class) => new Class(null, { headers: null }),
  'options that are no object': (Class) => new Class(null, 404),
  'a locked stream': (Class) => new Class(lockedStream()),
  'json()': (Class) => Class.json({ a: 'é' }, { status: 202, headers: { b: '1' } }),
  'json() with a type': (Class) => Class.json(1, { headers: { 'CONTENT-TYPE': 'a/b' } }),
  'json() of nothing': (Class) => Class.json(),
  'json() of undefined': (Class) => Class.json(undefined),
  'json() with 304': (Class) => Class.json(1, { status: 304 }),
  'json() without its class': (Class) => [1].map((value) => Class.json.call(undefined, value))[0],
  'redirect()': (Class) => Class.redirect('http://a.test/b', 307),
  'changing a redirect': (Class) => Class.redirect('http://a.test/').headers.set('a', 'b'),
  'error()': (Class) => Class.error().type,
  'the class itself': (Class) => [Class.name, Class.length, namesOf(Class)],
  'changing bytes afterwards'(Class) {
    const bytes = Buffer.from('before')
    const response = new Class(bytes)
    bytes.fill(0)
    return response
  },
  'changing options afterwards'(Class) {
    const init = { status: 201, headers: { a: '1' } }
    const response = new Class('x', init)
    init.status = 500
    init.headers.a = '2'
    return response
  },
  'changing a clone'(Class) {
    const response = new Class('x')
    response.headers.set('a', '1')
    response.clone().headers.set('a', '2')
    return response
  },
  'changing the type before reading'(Class) {
    const response = new Class('a=1')
    response.headers.set('content-type', FORM.headers['content-type'])
    return response.formData()
  },
  'reading a body that was passed on'(Class) {
    const first = new Class('x')
    return new Class(first.body).text().then((text) => [text, first.bodyUsed])
  },
  'reading into a buffer': (Class) => new Class('abc').body.getReader({ mode: 'byob' }).read(new Uint8Array(3)),
  'a multipart form'(Class) {
    const form = new FormData()
    form.append('file', new Blob(['x'], { type: 'a/b' }), 'x.txt')
    return new Class(form).formData()
  },
  'a subclass'(Class) {
    class Page extends Class {
      get status() {
        return 299
      }
    }
    const page = new Page('x')
    return [page instanceof Page, page instanceof Class, new Class() instanceof Page, new Class(null, page).status]
  },
}

for (const [what, use] of Object.entries(USES)) {
  test(`${what} has the same outcome as in Node`, async () => {
    assert.deepEqual(await outcome(() => use(Light)), await outcome(() => use(Real)))
  })
}

test('either class takes instances of the other for its own', () => {
  assert.notEqual(Light, Real)
  assert.ok(new Light() instanceof Real)
  assert.ok(new Real() instanceof Light)
  assert.ok(!({} instanceof Light))
})

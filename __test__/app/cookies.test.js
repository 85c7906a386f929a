'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { seeded } = require('../support/random')

async function written(t, write) {
  const { ask, logged } = await serveApp(t, (app) => app.get('/', (_req, res) => write(res).end()))
  const lines = (await ask('GET /')).headers['set-cookie']
  return lines?.map((line) => line.split('; ').sort().join('; ')) ?? logged[0].code
}

test("the defaults are uNode's, and each cookie has its own line", async (t) => {
  assert.deepEqual(await written(t, (res) => res.setCookie('a', '1').setCookie('b', '2', { isHttpOnly: false })), [
    'HttpOnly; Path=/; SameSite=Lax; a=1',
    'Path=/; SameSite=Lax; b=2',
  ])
})

test('both spellings of the options, and any case of sameSite, work', async (t) => {
  for (const options of [
    { secure: true, httpOnly: false, sameSite: 'strict', maxAge: 60 },
    { isSecure: true, isHttpOnly: false, sameSite: 'STRICT', maxAge: 60 },
  ]) {
    const expected = ['Max-Age=60; Path=/; SameSite=Strict; Secure; a=1']
    assert.deepEqual(await written(t, (res) => res.setCookie('a', '1', options)), expected)
  }
})

test('clearCookie expires it', async (t) => {
  const [line] = await written(t, (res) => res.clearCookie('a', { path: '/x' }))
  assert.match(line, /Expires=Thu, 01 Jan 1970.*Max-Age=0; Path=\/x.*a=$/)
})

test('what could add an attribute or a header is refused', async (t) => {
  for (const cookie of [
    ['a\r\nb', '1'],
    ['a=b', '1'],
    ['', '1'],
    ['a', undefined],
    ['a', '1', { path: '/; Domain=evil' }],
    ['a', '1', { domain: 'x\r\ny: z' }],
    ['a', '1', { sameSite: 'often' }],
    ['a', '1', { maxAge: Number.NaN }],
  ]) {
    assert.equal(await written(t, (res) => res.setCookie(...cookie)), 'UNODE_INVALID_COOKIE', JSON.stringify(cookie))
  }
})

test('generated values come back as they were set', async (t) => {
  const { ask } = await serveApp(t, (app) =>
    app.post('/', async (req, res) => {
      const sent = req.getCookie('c')
      return res.setCookie('c', await req.body()).json({ sent })
    }),
  )
  const random = seeded(9)
  for (let count = 0; count < 60; count++) {
    const value = random.text('a %2;,="\\+é€😀', random.below(8))
    const [pair] = (await ask('POST /', { body: JSON.stringify(value) })).headers['set-cookie'][0].split(';')
    const reply = await ask('POST /', { body: '""', headers: { cookie: `junk; x=%; ${pair}; c=later` } })
    assert.deepEqual(reply.json(), { sent: value })
  }
  assert.deepEqual((await ask('POST /', { body: '""', headers: { cookie: 'cc=1' } })).json(), {})
})

'use strict'
// Builds the addon for Windows, installs it from tarballs, and serves with it on Windows's Node under Wine.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const fs = require('node:fs')
const https = require('node:https')
const path = require('node:path')
const { test } = require('node:test')
const { ca, localhost } = require('../../support/certificates')
const { ask, until } = require('../../support/client')
const { serveProgram } = require('../../support/program')
const { dial } = require('../../support/websocket')
const { noConda, projectWithAddon } = require('./project')
const { servesFromEveryEntry } = require('./serving')
const { PLATFORM, buildForWindows, startWine } = require('./wine')

/** More than the cache keeps, and than a socket takes at once. */
const LARGE = randomBytes(12 << 20)
const FILES = {
  'page.txt': 'page',
  'inner/東京.txt': 'inner',
  'large.bin': LARGE,
  '.env': 'hidden',
  '../key': 'outside',
}
/** Windows would find a file or a device for each. */
const ALIASES = ['page.txt.', 'page.txt%20', 'inner./%E6%9D%B1%E4%BA%AC.txt', 'nul', 'inner/NUL']

async function servesAnApp(t, cwd, wine) {
  for (const [name, content] of Object.entries(FILES)) {
    fs.mkdirSync(path.dirname(path.join(cwd, 'public', name)), { recursive: true })
    fs.writeFileSync(path.join(cwd, 'public', name), content)
  }
  fs.copyFileSync(path.join(__dirname, 'windows-app.js'), path.join(cwd, 'app.js'))
  const program = await serveProgram(t, 'app.js', { ...wine, cwd, given: localhost })
  const get = (url) => program.ask(`GET ${url}`, { protocol: 'https:', agent: new https.Agent({ ca }) })

  await t.test('on two threads, over TLS', async () => {
    const threads = new Set()
    await until(async () => {
      const { platform, threadId } = (await get('/thread')).json()
      assert.equal(platform, 'win32')
      return threads.add(threadId).size === 2
    })
  })

  await t.test('with files, also from a root that starts with \\\\?\\', async () => {
    for (const root of ['/files', '/verbatim']) {
      assert.equal((await get(`${root}/page.txt`)).text, 'page')
      assert.equal((await get(`${root}/inner/${encodeURIComponent('東京.txt')}`)).text, 'inner')
    }
    assert.ok((await get('/files/large.bin')).bytes.equals(LARGE))
  })

  await t.test('with no file under another name, or outside the root', async () => {
    const others = [
      'PAGE.TXT',
      'page.txt::$DATA',
      '.env',
      'ENV~1',
      '..%5Ckey',
      'inner\\..\\..\\key',
      'C:',
      'a*',
      'a%3C',
    ]
    for (const name of [...ALIASES, ...others]) assert.equal((await get(`/files/${name}`)).status, 404, name)
  })

  await t.test("with Express's files, under no name that Node's fs would not find", async () => {
    const { port } = await program.told('express')
    assert.equal((await ask(port, 'GET /page.txt')).text, 'page')
    for (const name of ALIASES) assert.equal((await ask(port, `GET /${name}`)).status, 404, name)
  })

  await t.test('with a WebSocket', async (t) => {
    const client = await dial(t, `https://127.0.0.1:${program.port}/echo`, { ca })
    client.send('hello')
    assert.deepEqual(await client.received(1), ['hello'])
    client.close(1000)
    assert.equal((await client.closed)[0], 1000)
  })

  await t.test('but not on a named pipe', async () => {
    assert.equal((await program.told('pipe refused')).code, 'ENOTSUP')
  })
}

test("the addon for Windows, on Windows's Node under Wine,", { skip: noConda }, async (t) => {
  const cwd = projectWithAddon(t, PLATFORM, buildForWindows())
  const wine = startWine(t)
  await servesFromEveryEntry(t, cwd, { formats: ['require'], ...wine })
  await t.test('serves an App', (t) => servesAnApp(t, cwd, wine))
})

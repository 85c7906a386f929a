'use strict'
// `UNODE_OPTIONS`, as an unchanged program meets it.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { parseFlags } = require('../../lib/register/flags')
const { localhost: identity } = require('../support/certificates')
const { temporaryFolder } = require('../support/folder')
const { runProgram, serveProgram } = require('../support/program')
const { root } = require('../support/project')
const { tally } = require('../support/threads')

const UNMODIFIED = path.join(__dirname, 'programs/unmodified.js')
const preloaded = (file) => ['-r', path.join(root, 'register.js'), file]
const TELL = `require(${JSON.stringify(require.resolve('../support/program'))}).tell`
const LISTEN = `listen(0, '127.0.0.1', function () { ${TELL}('listening', this.address()) })`

/** Serves `code` from a folder in which `express` is the package named by `express`. */
function serveCode(t, flags, code, { file = 'app.js', express = 'express' } = {}) {
  const cwd = temporaryFolder(t, { [file]: code, 'node_modules/.keep': '' })
  fs.symlinkSync(path.join(root, 'node_modules', express), path.join(cwd, 'node_modules/express'), 'junction')
  fs.symlinkSync(root, path.join(cwd, 'node_modules/unode-rs'), 'junction')
  return serveProgram(t, preloaded(file), { cwd, env: { UNODE_OPTIONS: flags } })
}

test('flags are written as in NODE_OPTIONS', () => {
  const text = String.raw` --threads=2 --threads auto --compression --no-inline-io --body_limit=10
    --entry="my \"app\"=1.js" --trust-proxy=loopback,10.0.0.0/8 --http2=cleartext --reuse-port=false`
  assert.deepEqual(parseFlags(text), {
    threads: 'auto',
    compression: true,
    inlineIo: false,
    bodyLimit: 10,
    entry: 'my "app"=1.js',
    trustProxy: ['loopback', '10.0.0.0/8'],
    http2: 'cleartext',
    reusePort: false,
  })
  assert.deepEqual(parseFlags(' '), {})
  for (const [written, host] of [
    ['', undefined],
    ['0.0.0.0:', '0.0.0.0'],
    ['[::1]:', '::1'],
  ]) {
    assert.deepEqual(parseFlags(`--monitor=${written}9464`), { monitor: { host, port: 9464 } })
  }
})

test('a wrong flag is refused by name', () => {
  const wrong = ['--thread=4', '--threads', '--threads=0', '--threads=4.5', '--no-threads', '--tls', 'threads=4']
  wrong.push('--monitor', '--monitor=:80', '--monitor=70000', '--monitor=localhost')
  for (const flag of [...wrong, '--express=yes', '--trust-proxy=nobody', '--compression=gzip', '--no-off=true']) {
    const message = new RegExp(`^UNODE_OPTIONS: "?${flag.split('=')[0]}`)
    assert.throws(() => parseFlags(`${flag} --compression`), { code: 'UNODE_INVALID_OPTION', message })
  }
  assert.throws(() => parseFlags('--entry="a b'), /quote is not closed/)
})

test('a wrong flag stops the start', async (t) => {
  const program = runProgram(t, preloaded(UNMODIFIED), { env: { UNODE_OPTIONS: '--treads=4' } })
  assert.equal((await program.ended()).code, 1)
  assert.match(program.output, /UNODE_OPTIONS: "--treads" is not a flag/)
})

test('--off leaves the program to Node', async (t) => {
  const options = { given: { style: 'createServer' }, env: { UNODE_OPTIONS: '--threads=2 --off' } }
  const program = await serveProgram(t, preloaded(UNMODIFIED), options)
  assert.equal((await program.ask('GET /')).text, 'node')
})

test('flags reach an unchanged server, and --http3 spares one without TLS', async (t) => {
  const code = `const thread = require('worker_threads').threadId
    require('http').createServer((req, res) => {
      res.setHeader('content-type', 'application/json').end(JSON.stringify({ thread }).padEnd(2000))
    }).${LISTEN}`
  const program = await serveCode(t, '--threads=2 --compression --http3', code)
  assert.equal(Object.keys(await tally(program.port, 4)).length, 2)
  const reply = await program.ask('GET /', { headers: { 'accept-encoding': 'gzip' } })
  assert.equal(reply.headers['content-encoding'], 'gzip')
})

test("options in code win, under the engine's names and under Node's", async (t) => {
  const code = `const options = { maxHeaderSize: 8000, engine: { threads: 1 } }
    const server = require('http').createServer(options, (req, res) => {
      res.end(JSON.stringify({ thread: require('worker_threads').threadId, patience: server.keepAliveTimeout }))
    }).${LISTEN}`
  const program = await serveCode(t, '--threads=2 --max-header-size=500 --keep-alive-timeout=65000', code)
  assert.deepEqual(await tally(program.port, 4), { 0: 4 })
  assert.equal((await program.ask('GET /', { headers: { long: 'x'.repeat(2000) } })).json().patience, 65_000)
})

test('a server that only Node can serve does not ignore the flags', async (t) => {
  const options = { given: { style: 'sigalgs', identity }, env: { UNODE_OPTIONS: '--compression' } }
  const program = runProgram(t, preloaded(UNMODIFIED), options)
  assert.equal((await program.ended()).code, 1)
  assert.match(program.output, /sigalgs.*--compression in UNODE_OPTIONS/)
})

const HEADS = {
  'app.js': "const express = require('express'); const { Router, Route } = express",
  'app.mjs': `import express, { Router, Route } from 'express'; import { createRequire } from 'node:module'
    const require = createRequire(import.meta.url)`,
}

for (const express of ['express', 'express5']) {
  for (const [file, head] of Object.entries(HEADS)) {
    test(`--express accelerates the ${express} of ${file}`, async (t) => {
      const code = `${head}
        const ours = require('unode-rs/express')
        const facts = { isOurs: express === ours && Router === ours.Router, Route: typeof Route }
        const inner = express().get('/', (req, res) => res.json({ ...facts, ip: req.ip }))
        const outer = express().set('trust proxy', false).use(express().get('/in', (req, res) => res.json(req.ip)))
        express().use('/distrust', outer).use(inner).${LISTEN}`
      const program = await serveCode(t, '--express --trust-proxy=loopback', code, { file, express })
      const headers = { 'x-forwarded-for': '192.0.2.1' }
      const reply = await program.ask('GET /', { headers })
      assert.deepEqual(reply.json(), { isOurs: true, Route: 'function', ip: '192.0.2.1' })
      assert.equal((await program.ask('GET /distrust/in', { headers })).json(), '127.0.0.1')
    })
  }
}

test('without --express, Express stays as it is', async (t) => {
  const code = `const app = require('express')(); app.get('/', (req, res) => res.json('websocket' in app)).${LISTEN}`
  assert.equal((await (await serveCode(t, '', code)).ask('GET /')).json(), false)
})

'use strict'
// Each `js` block of the manual runs as a user's program. One marked `js fragment` must only compile.
// A block that opens with a file's name, as in `// app.js`, is that file for the other blocks of its page.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const https = require('node:https')
const path = require('node:path')
const { describe, test } = require('node:test')
const { ca, localhost } = require('../support/certificates')
const { ask, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { runProgram, serveProgram } = require('../support/program')
const { readManual, root } = require('../support/project')

const AsyncFunction = (async () => {}).constructor
const ON_FREE_PORT = require.resolve('../support/on-free-port')
const IMPORT = /^import .*/gm
/** What the samples take to be in their folder. */
const FILES = { 'public/index.html': '<p>Home', 'key.pem': localhost.key, 'cert.pem': localhost.cert, 'ca.pem': ca }

const samples = readManual().flatMap(({ file, text }) =>
  [...text.matchAll(/^```js( fragment)?\n(.*?)^```/gms)].map(({ 1: fragment, 2: code, index }) => ({
    page: file,
    file: /^\/\/ (\S+\.js)\n/.exec(code)?.[1],
    name: `${file}:${text.slice(0, index).split('\n').length}`,
    isFragment: fragment !== undefined,
    code,
  })),
)

const filesOf = (page) =>
  Object.fromEntries(samples.filter((one) => one.page === page && one.file).map(({ file, code }) => [file, code]))

function userFolder(t, files) {
  const folder = temporaryFolder(t, { ...FILES, ...files })
  fs.mkdirSync(path.join(folder, 'node_modules'))
  fs.symlinkSync(root, path.join(folder, 'node_modules/unode-rs'), 'junction')
  for (const name of ['express', 'hono', 'elysia', 'h3', 'zod', 'swagger-ui-dist']) {
    fs.symlinkSync(path.join(root, 'node_modules', name), path.join(folder, 'node_modules', name), 'junction')
  }
  return folder
}

async function run(t, { page, code, file = code.match(IMPORT) ? 'sample.mjs' : 'sample.js' }) {
  const cwd = userFolder(t, { ...filesOf(page), [file]: code })
  const program = runProgram(t, ['-r', ON_FREE_PORT, file], { cwd })
  const { port, url } = await until(() => program.all('listening')[0] ?? program.exit, 'the sample to listen or end')
  // One that takes any port, or is a test, is its own client.
  if (code.includes('listen(0') || code.includes('node:test')) await program.ended()
  else if (port !== undefined) {
    const secure = url.startsWith('https') ? { protocol: 'https:', agent: new https.Agent({ ca }) } : {}
    // A sample that demands a client certificate gives no reply.
    const reply = await ask(port, 'HEAD /', { ...secure, signal: AbortSignal.timeout(20_000) }).catch(() => null)
    assert.ok(reply ? reply.status < 500 : code.includes('requestCert'), program.output)
  }
  assert.equal(program.exit?.code ?? 0, 0, program.output)
}

test('the manual has samples', () => assert.ok(samples.filter(({ isFragment }) => !isFragment).length > 10))

describe('samples', { concurrency: 2 }, () => {
  for (const sample of samples) {
    const { name, isFragment, code } = sample
    test(name, (t) => (isFragment ? void new AsyncFunction(code.replace(IMPORT, '')) : run(t, sample)))
  }
})

describe('commands with the preload put an Express app on the engine', { concurrency: 2 }, () => {
  const COMMAND = /^(?:UNODE_OPTIONS='(.*)' )?node (\S+ unode-rs\/register \S+)$/gm
  const commands = new Map(readManual().flatMap(({ text }) => [...text.matchAll(COMMAND)].map((one) => [one[0], one])))
  const rest = "express().get('/', (req, res) => res.json(req.socket.server.stats())).listen(3000)"
  const files = {
    'app.js': `const express = require('express')\n${rest}`,
    'app.mjs': `import express from 'express'\n${rest}`,
  }

  test('the manual has some', () => assert.ok(commands.size > 1))
  for (const [command, flags = '', args] of commands.values()) {
    test(command, async (t) => {
      const options = { cwd: userFolder(t, files), env: { UNODE_OPTIONS: flags } }
      const program = await serveProgram(t, ['-r', ON_FREE_PORT, ...args.split(' ')], options)
      assert.equal(JSON.parse((await program.ask('GET /')).text).inFlight, 1)
    })
  }
})

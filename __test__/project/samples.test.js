'use strict'
// Each `js` block of the manual runs as a user's program. One marked `js fragment` must only compile.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const https = require('node:https')
const path = require('node:path')
const { describe, test } = require('node:test')
const { ca, localhost } = require('../support/certificates')
const { ask, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { runProgram } = require('../support/program')
const { readManual, root } = require('../support/project')

const AsyncFunction = (async () => {}).constructor
const IMPORT = /^import .*/gm
/** What the samples take to be in their folder. */
const FILES = { 'public/index.html': '<p>Home', 'key.pem': localhost.key, 'cert.pem': localhost.cert, 'ca.pem': ca }

const samples = readManual().flatMap(({ file, text }) =>
  [...text.matchAll(/^```js( fragment)?\n(.*?)^```/gms)].map(({ 1: fragment, 2: code, index }) => ({
    name: `${file}:${text.slice(0, index).split('\n').length}`,
    isFragment: fragment !== undefined,
    code,
  })),
)

function userFolder(t) {
  const folder = temporaryFolder(t, FILES)
  fs.mkdirSync(path.join(folder, 'node_modules'))
  fs.symlinkSync(root, path.join(folder, 'node_modules/unode-rs'), 'junction')
  for (const name of ['express', 'hono', 'elysia', 'h3', 'zod']) {
    fs.symlinkSync(path.join(root, 'node_modules', name), path.join(folder, 'node_modules', name), 'junction')
  }
  return folder
}

async function run(t, code) {
  const cwd = userFolder(t)
  const file = code.match(IMPORT) ? 'app.mjs' : 'app.js'
  fs.writeFileSync(path.join(cwd, file), code)
  const program = runProgram(t, ['-r', require.resolve('../support/on-free-port'), file], { cwd })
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
  for (const { name, isFragment, code } of samples) {
    test(name, (t) => (isFragment ? void new AsyncFunction(code.replace(IMPORT, '')) : run(t, code)))
  }
})

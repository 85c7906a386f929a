'use strict'
// The preload, and the entries as ES modules.

const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { localhost: identity } = require('../support/certificates')
const { until } = require('../support/client')
const { serveProgram } = require('../support/program')
const { root } = require('../support/project')
const { askSecurely } = require('../support/secure')

const serve = (t, flag, name, given) =>
  serveProgram(t, [...(flag ? [flag, 'unode-rs/register'] : []), path.join(__dirname, 'programs', name)], {
    given,
    cwd: root,
  })

for (const flag of ['-r', '--import', undefined]) {
  const expected = flag ? 'engine' : 'node'
  test(`with ${flag ?? 'no preload'}, CommonJS and named imports are served by ${expected}`, async (t) => {
    const programs = [serve(t, flag, 'unmodified.js', { style: 'createServer' }), serve(t, flag, 'unmodified.mjs')]
    for (const program of await Promise.all(programs)) assert.equal((await program.ask('GET /')).text, expected)
  })
}

test('the preload covers http.Server and node:https', async (t) => {
  const [plain, secure] = await Promise.all(
    ['Server', 'https'].map((style) => serve(t, '-r', 'unmodified.js', { style, identity })),
  )
  assert.equal((await plain.ask('GET /')).text, 'engine')
  assert.equal((await askSecurely(secure.port, 'GET /')).text, 'engine')
})

test('a server with TLS options that only Node has stays on Node, with a warning', async (t) => {
  const program = await serve(t, '-r', 'unmodified.js', { style: 'sigalgs', identity })
  assert.equal((await askSecurely(program.port, 'GET /')).text, 'node')
  await until(() => /UNODE_LEFT_ON_NODE.*sigalgs/.test(program.output))
})

test("the entries' names can be imported, and the client side is Node's", async () => {
  for (const name of ['http', 'https']) {
    const [ours, nodes] = [await import(`unode-rs/${name}`), require(`node:${name}`)]
    assert.deepEqual([ours.request, ours.Agent], [nodes.request, nodes.Agent])
    assert.ok(ours.createServer() instanceof ours.Server && ours.Server.prototype instanceof nodes.Server)
  }
})

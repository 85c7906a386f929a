'use strict'
// What the preload and the entries load, what they export, and what they do when the engine is out of reach.

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const path = require('node:path')
const { test } = require('node:test')
const { promisify } = require('node:util')
const { root } = require('../support/project')

/** Prints who has served one request. */
const SERVE = `
  const http = require('node:http')
  const server = http.createServer((req, res) => res.end(req.socket.parser ? 'node' : 'engine')).listen(0, () => {
    http.get({ port: server.address().port, agent: false }, (res) => res.on('end', () => server.close()).pipe(process.stdout))
  })`

const run = (flags, script, env) =>
  promisify(execFile)(process.execPath, [...flags, '-e', script], { cwd: root, env: { ...process.env, ...env } })
const PRELOAD = ['-r', 'unode-rs/register']

test('the preload loads the addon only when a server is made', async () => {
  const script = `
    const isLoaded = () => Object.keys(require.cache).some((file) => file.endsWith('.node'))
    console.log(isLoaded(), Boolean(require('node:https').createServer()), isLoaded())`
  assert.equal((await run(PRELOAD, script, { NO_COLOR: '1' })).stdout, 'false true true\n')
})

test('without the addon, the preload warns and leaves the program on Node, but the entry throws', async () => {
  const { stdout, stderr } = await run(['--no-addons', ...PRELOAD], SERVE)
  assert.equal(stdout, 'node')
  assert.match(stderr, /UNODE_LEFT_ON_NODE.*--no-addons/)
  await assert.rejects(run(['--no-addons'], "require('unode-rs/http')"), /UNODE_ADDON_UNLOADABLE/)
  const needy = "require('node:http').createServer({ engine: { compression: true } })"
  await assert.rejects(run(['--no-addons', ...PRELOAD], needy), /UNODE_ADDON_UNLOADABLE/)
})

test('a Node that lacks a private member serves by itself, unless the engine was asked for', async () => {
  const stranger = `
    const { prototype } = require('node:http').IncomingMessage
    const dump = prototype._dump
    delete prototype._dump
    require('unode-rs/register')
    prototype._dump = dump;`
  const { stdout, stderr } = await run([], stranger + SERVE)
  assert.equal(stdout, 'node')
  assert.match(stderr, /UNODE_LEFT_ON_NODE.*lacks _dump/)
  const needy = "require('node:http').createServer({ engine: { compression: true } })"
  await assert.rejects(run([], stranger + needy), /UNODE_UNSUPPORTED_NODE/)
})

test('the preload can be named by its path, and NODE_DEBUG says who serves each server', async () => {
  const script = `${SERVE}; const other = http.createServer({ insecureHTTPParser: true }).listen(0, () => other.close())`
  const { stdout, stderr } = await run(['-r', path.join(root, 'register')], script, { NODE_DEBUG: 'unode' })
  assert.equal(stdout, 'engine')
  assert.match(stderr, /^UNODE \d+: the server on .*port: \d+.* is served by the engine$/m)
  assert.match(stderr, /^UNODE \d+: the server on .* is served by Node.*insecureHTTPParser/m)
})

test("a second copy of the preload builds on Node's classes, and not on the first copy", async () => {
  const script = `
    const Original = require('node:http').Server
    require('unode-rs/register')
    for (const file of Object.keys(require.cache)) if (file.endsWith('.js')) delete require.cache[file]
    require('unode-rs/register')
    require('node:assert').equal(Object.getPrototypeOf(require('node:http').Server), Original);`
  assert.equal((await run([], script + SERVE)).stdout, 'engine')
})

for (const name of ['http', 'https']) {
  test(`the ${name} entry has every export of Node's, and its globalAgent can be assigned`, async (t) => {
    const [ours, nodes, imported] = [require(`unode-rs/${name}`), require(name), await import(`unode-rs/${name}`)]
    assert.deepEqual(Object.keys(ours).sort(), Object.keys(nodes).sort())
    const passedOn = Object.keys(nodes).filter((key) => !/^(Server$|createServer|_)/.test(key))
    for (const key of passedOn) assert.equal(imported[key], nodes[key], key)
    const { globalAgent } = nodes
    t.after(() => Object.assign(nodes, { globalAgent }))
    ours.globalAgent = new ours.Agent()
    assert.ok(nodes.globalAgent !== globalAgent && nodes.globalAgent === ours.globalAgent)
  })
}

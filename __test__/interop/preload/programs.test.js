'use strict'
// Real programs, unchanged, under `--express`. Only the accelerated Express names its routes to the monitor.

const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { ask, until } = require('../../support/client')
const { temporaryFolder } = require('../../support/folder')
const { scrapeUntil } = require('../../support/monitor')
const { freePort } = require('../../support/ports')
const { runProgram } = require('../../support/program')
const { root } = require('../../support/project')
const { dial } = require('../../support/websocket')

/** `PORT` in an argument stands for the port. */
async function start(t, name, args, files) {
  const [port, monitor] = [await freePort(), await freePort()]
  let program
  // Before the folder is removed, into which it writes.
  t.after(() => program?.child.kill('SIGKILL') && program.ended())
  const cwd = temporaryFolder(t, files)
  const command = [path.join(__dirname, 'node_modules/.bin', name), ...args.replace('PORT', port).split(' ')]
  const env = { HOME: cwd, UNODE_OPTIONS: `--express --monitor=${monitor}`, NO_UPDATE_NOTIFIER: '1' }
  program = runProgram(t, ['-r', path.join(root, 'register.js'), ...command], { cwd, env })
  await until(
    () =>
      program.exit ??
      ask(monitor, 'GET /ready').then(
        ({ status }) => status === 200,
        () => false,
      ),
  )
  assert.equal(program.exit, null, program.output)
  return {
    port,
    ask: (line, body, headers) =>
      ask(port, line, {
        body: JSON.stringify(body),
        headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
      }),
    counted: (pattern) => scrapeUntil(monitor, ({ requests }) => requests.some((series) => pattern.test(series))),
  }
}

test('json-server stores a record and finds it', async (t) => {
  const server = await start(t, 'json-server', '--quiet --host 127.0.0.1 --port PORT db.json', {
    'db.json': '{ "posts": [] }',
  })
  assert.equal((await server.ask('POST /posts', { title: 'é' })).status, 201)
  assert.deepEqual((await server.ask('GET /posts/1')).json(), { title: 'é', id: 1 })
  await server.counted(/^GET \/posts\/:id 200/)
})

test('Verdaccio takes a package and gives it back', async (t) => {
  const config = `storage: ./storage
packages: { '**': { access: $all, publish: $all } }
web: { enable: false }
log: { level: error }`
  const registry = await start(t, 'verdaccio', '--config registry.yaml --listen 127.0.0.1:PORT', {
    'registry.yaml': config,
  })
  const tarball = require('node:zlib').gzipSync(Buffer.alloc(1024))
  const shasum = require('node:crypto').createHash('sha1').update(tarball).digest('hex')
  const dist = { shasum, tarball: `http://127.0.0.1:${registry.port}/left/-/left-1.0.0.tgz` }
  const published = await registry.ask('PUT /left', {
    name: 'left',
    versions: { '1.0.0': { name: 'left', version: '1.0.0', dist } },
    'dist-tags': { latest: '1.0.0' },
    _attachments: { 'left-1.0.0.tgz': { data: tarball.toString('base64'), length: tarball.length } },
  })
  assert.equal(published.status, 201, published.text)
  assert.deepEqual((await registry.ask('GET /left')).json()['dist-tags'], { latest: '1.0.0' })
  assert.deepEqual((await registry.ask('GET /left/-/left-1.0.0.tgz')).bytes, tarball)
  await registry.counted(/^GET \S*:package\S* 200/)
})

test('Node-RED serves its editor and its socket, and runs a flow that is deployed', async (t) => {
  const settings = {
    uiHost: '127.0.0.1',
    flowFile: 'flows.json',
    telemetry: { enabled: false },
    externalModules: { palette: { allowInstall: false } },
  }
  const files = { 'settings.js': `module.exports = ${JSON.stringify(settings)}` }
  const red = await start(t, 'node-red', '--no-telemetry --userDir . --settings settings.js --port PORT', files)
  assert.match((await red.ask('GET /')).text, /<title>Node-RED/)
  await dial(t, `http://127.0.0.1:${red.port}/comms`)
  const flows = [
    { id: 'tab', type: 'tab' },
    { id: 'in', z: 'tab', type: 'http in', method: 'post', url: '/echo/:name', x: 0, y: 0, wires: [['out']] },
    { id: 'out', z: 'tab', type: 'http response', x: 0, y: 0, wires: [] },
  ]
  assert.equal((await red.ask('POST /flows', flows)).status, 204)
  const echo = await until(() => red.ask('POST /echo/a', { sent: 1 }).then((reply) => reply.status === 200 && reply))
  assert.deepEqual(echo.json(), { sent: 1 })
  await red.counted(/^POST \/echo\/:name 200/)
})

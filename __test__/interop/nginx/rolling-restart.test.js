'use strict'
// The configuration of docs/deployment.md, in front of two instances that are restarted in turn.

const assert = require('node:assert/strict')
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const os = require('node:os')
const path = require('node:path')
const { test } = require('node:test')
const { ask, until } = require('../../support/client')
const { freePort } = require('../../support/ports')
const { serveProgram } = require('../../support/program')
const { SERVICE } = require('../../support/threads')

const CLIENTS = 16
const page = fs.readFileSync(path.join(__dirname, '../../../docs/deployment.md'), 'utf8')
const [, SITE] = /```nginx\n(.*?)```/s.exec(page)

const startInstance = (t, port) => serveProgram(t, SERVICE, { given: { port, threads: 2, shutdown: true } })

async function startNginx(t, ports) {
  const port = await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-nginx-'))
  fs.chmodSync(folder, 0o755)
  const log = () => fs.readFileSync(path.join(folder, 'error.log'), 'utf8')
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  function configure(down) {
    const site = SITE.replace('listen 80;', `listen 127.0.0.1:${port};`).replace(
      /:300([12]) (.*);/g,
      (_, number, rest) => `:${ports[number - 1]} ${rest}${ports[number - 1] === down ? ' down' : ''};`,
    )
    const main = 'daemon off; pid nginx.pid; error_log error.log notice; events {}'
    fs.writeFileSync(
      path.join(folder, 'nginx.conf'),
      `${main} http { access_log off; ${temporary.join(' ')}\n${site} }`,
    )
  }
  configure()
  const env = { PATH: `${process.env.PATH}:/usr/sbin` }
  const nginx = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { env, stdio: 'inherit' })
  const ended = once(nginx, 'exit')
  t.after(async () => {
    nginx.kill()
    await ended
    fs.rmSync(folder, { recursive: true })
  })
  await until(() => ask(port, 'GET /').catch(() => false), 'nginx to listen')
  const exits = () => log().split('exited with code').length
  async function reload(down) {
    const before = exits()
    configure(down)
    nginx.kill('SIGHUP')
    await until(() => exits() > before, "nginx's old worker to finish")
  }
  return { port, reload }
}

/** Keeps requests going until `stop()`, which gives those that were lost. `pids` are the instances that answered. */
function startLoad(port, method, agent) {
  const load = { pids: new Set(), answered: 0 }
  const lost = []
  let isRunning = true
  async function client(name) {
    for (let turn = 0; isRunning; turn++) {
      const body = `${name} ${turn}`
      try {
        const waited = await ask(port, `GET /wait/${turn % 30}`, { agent })
        assert.equal(waited.status, 200)
        load.pids.add(waited.json().pid)
        assert.equal((await ask(port, `${method} /echo`, { agent, body })).text, body)
        load.answered += 2
      } catch (error) {
        lost.push(error.message)
      }
    }
  }
  const clients = Promise.all(Array.from({ length: CLIENTS }, (_, name) => client(name)))
  load.stop = () => {
    isRunning = false
    return clients.then(() => lost)
  }
  return load
}

const RECIPES = {
  'a signal alone loses no GET or PUT': { method: 'PUT', takesOut: false },
  'taking each out of the upstream first loses no POST either': { method: 'POST', takesOut: true },
}

for (const [name, { method, takesOut }] of Object.entries(RECIPES)) {
  test(`when two instances behind nginx restart in turn, ${name}`, async (t) => {
    const instances = [await startInstance(t, 0), await startInstance(t, 0)]
    const nginx = await startNginx(
      t,
      instances.map(({ port }) => port),
    )
    // A reload closes nginx's own idle connections, which would race with the client and not with the instances.
    const agent = new http.Agent({ keepAlive: !takesOut })
    const load = startLoad(nginx.port, method, agent)
    t.after(() => load.stop().then(() => agent.destroy()))

    for (const index of [0, 1, 0, 1]) {
      const old = instances[index]
      const answered = load.answered
      await until(() => load.pids.has(old.child.pid) && load.answered > answered + 300)
      if (takesOut) await nginx.reload(old.port)
      old.child.kill('SIGTERM')
      assert.deepEqual(await old.ended(), { code: 0, signal: null })
      instances[index] = await startInstance(t, old.port)
      if (takesOut) await nginx.reload()
    }
    await until(() => load.pids.size === 6, 'all six instances to have answered')
    assert.deepEqual(await load.stop(), [])
    t.diagnostic(`${load.answered} requests`)
  })
}

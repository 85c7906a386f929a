'use strict'
// How a server and its process end.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { head } = require('../support/client')
const { serveProgram } = require('../support/program')

/** `handler` is source text, and can see `app`. */
const serveWith = (t, handler) =>
  serveProgram(t, [
    '-e',
    `const app = new (require(${JSON.stringify(require.resolve('unode-rs'))}).App)().get('/', ${handler})
    app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) => console.log(JSON.stringify({ event: 'listening', port })))`,
  ])

test('a reply is not lost to a process.exit() that follows it', async (t) => {
  for (const reply of ["res.end('bye')", "res.write('b'), res.end('ye')"]) {
    const program = await serveWith(t, `(req, res) => { ${reply}; process.exit(3) }`)
    assert.deepEqual([(await program.ask('GET /')).text, (await program.ended()).code], ['bye', 3])
  }
})

test('after close, nothing keeps the process alive', async (t) => {
  const program = await serveWith(t, "() => { app.close({ timeout: Infinity }); return 'closing' }")
  await program.connect()
  await (await program.connect()).send(head('GET /')).received('closing')
  assert.deepEqual([(await program.ended()).code, program.output], [0, ''])
})

test('a reply has reached the operating system when onFinish is called', async (t) => {
  const program = await serveWith(
    t,
    "(req, res) => res.onFinish(() => process.kill(process.pid, 'SIGKILL')).end('bye')",
  )
  assert.equal((await program.ask('GET /')).text, 'bye')
})

test('a reply is not lost to a process.exit() in the handler of the next pipelined request', async (t) => {
  const program = await serveWith(t, "(req) => (req.getQuery() ? process.exit(3) : 'first')")
  const wire = (await program.connect()).send(head('GET /') + head('GET /?exit'))
  assert.match(await wire.ended(), /^HTTP\/1.1 200 OK\r\n.*?\r\n\r\nfirst/s)
})

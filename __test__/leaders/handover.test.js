'use strict'
// What must hold although the JavaScript thread does its own I/O.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const https = require('node:https')
const { once } = require('node:events')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { ca, pemFiles } = require('../support/certificates')
const { connect, head, sleep, until } = require('../support/client')
const { neverLeads } = require('../support/leader')
const { runProgram, serveProgram } = require('../support/program')

const skip = neverLeads
const serve = (t, given) => serveProgram(t, require.resolve('./programs/blocking'), { given })

/** Waits until a whole request has been served without a turn of the I/O thread. */
function untilJavaScriptLeads(program) {
  const turns = async () => (await program.ask('GET /turns')).json()
  return until(async () => {
    const [before, after] = [await turns(), await turns()]
    return after.io === before.io && after.javascript > before.javascript
  }, 'JavaScript to lead')
}

for (const options of [{ inlineIo: false }, { threads: 2, ioThreads: 1 }]) {
  test(`with ${JSON.stringify(options)}, the I/O thread makes every turn`, async (t) => {
    const program = await serve(t, options)
    for (let count = 0; count < 10; count++) await program.ask('GET /')
    const turns = (await program.ask('GET /turns')).json()
    assert.equal(turns.javascript, 0)
    assert.ok(turns.io >= 10)
  })
}

test('worker threads lead their own loops', { skip }, async (t) => {
  const program = await serve(t, { threads: 3 })
  await until(async () => {
    const before = (await program.ask('GET /turns')).json()
    // Connections are dealt to the loops in turn.
    for (let count = 0; count < 6; count++) await program.ask('GET /')
    return (await program.ask('GET /turns')).json().io === before.io
  }, 'a round without the I/O threads')
})

for (const [cause, path] of [
  ['a handler', '/block'],
  ['a timer on an idle server', '/block-later'],
]) {
  test(`blocked by ${cause}, the engine still answers and times out, and then hands back`, { skip }, async (t) => {
    const program = await serve(t, { headersTimeout: 1000 })
    await untilJavaScriptLeads(program)
    const blocking = program.ask(`GET ${path}`)
    await program.told('blocked')

    assert.equal((await program.ask('GET /fixed')).text, 'fixed')
    assert.match((await program.ask('GET /files/blocking.js')).text, /Blocks its thread/)
    assert.match(await (await program.connect()).send('GET / HT').ended(), /^HTTP\/1.1 408/)
    const waiting = program.ask('GET /')
    program.child.stdin.write('x')
    assert.deepEqual([(await blocking).status, (await waiting).text], [200, 'hello'])
    await untilJavaScriptLeads(program)
  })
}

test('a TLS handshake is made while JavaScript is blocked', async (t) => {
  const program = await serve(t, { tls: pemFiles(t) })
  const get = (path) => once(https.get({ host: '127.0.0.1', port: program.port, path, ca, agent: false }), 'response')
  await get('/block-later')
  await program.told('blocked')
  const [reply] = await get('/fixed')
  assert.equal((await reply.toArray()).join(''), 'fixed')
})

test('what was ended or written before a block leaves during it', async (t) => {
  const program = await serve(t)
  const cases = [
    [head('GET /reply-then-block'), 'ended'],
    [head('GET /write-then-block'), 'written'],
    [head('GET /') + head('GET /block'), 'hello'],
  ]
  for (const [index, [requests, reply]] of cases.entries()) {
    if (!neverLeads) await untilJavaScriptLeads(program)
    const wire = (await program.connect()).send(requests)
    await program.told('blocked', index + 1)
    await wire.received(reply)
    program.child.stdin.write('x')
  }
})

test("a request is not stranded behind a reply that another server's handler has ended", { skip }, async (t) => {
  // V8's idle collection would wake the thread after some seconds.
  const leader = ['--no-memory-reducer', '-r', require.resolve('../support/leader')]
  const env = { LEADER: 'javascript' }
  const program = runProgram(t, [...leader, require.resolve('./programs/two-servers')], { env })
  const { ports } = await program.told('listening')
  // libuv calls the servers in an order that changes, so each takes both parts more than once.
  for (let round = 0; round < 4; round++) {
    const [waiting, releasing] = await Promise.all([0, 1].map((part) => connect(t, ports[(round + part) % 2])))
    waiting.send(head('GET /hold') + head('GET /last'))
    await program.told('held', round + 1)
    releasing.send(head('GET /soon') + head('GET /release'))
    await waiting.received('last')
    for (const { socket } of [waiting, releasing]) socket.destroy()
  }
})

test('timers that were fake before the package loaded do not stop the doorbell', async (t) => {
  const program = await serveProgram(t, require.resolve('./programs/fake-timers'))
  for (let count = 0; count < 3; count++) await (await program.connect()).send(head('GET /')).received('hello')
})

/** Changes whenever one of the process's threads runs. */
const activityOf = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .map((thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'))
    .join()

for (const options of [{}, { inlineIo: false }]) {
  test(`with ${JSON.stringify(options)}, no thread of an idle server runs`, { skip }, async (t) => {
    const program = await serve(t, options)
    await (await program.connect()).send(head('GET /')).received('hello')
    // Input that nobody reads must not keep the poller readable.
    const upload = (await program.connect()).send(head('POST /unread', { 'Content-Length': 1e7 }))
    upload.send('x'.repeat(1e6))
    await program.told('unread')
    await until(async () => {
      const before = activityOf(program.child.pid)
      await sleep(500)
      return activityOf(program.child.pid) === before
    }, 'half a second in which no thread runs')
  })

  test(`with ${JSON.stringify(options)}, timers and other sockets have their turn under a flood`, async (t) => {
    const program = await serve(t, options)
    const burst = head('GET /').repeat(2000)
    const wires = await Promise.all(Array.from({ length: 8 }, program.connect))
    for (const { socket } of wires) {
      const fill = () => socket.write(burst, (error) => error || setImmediate(fill))
      socket.removeAllListeners('data').resume()
      fill()
    }
    await until(() => wires.every(({ socket }) => socket.bytesRead > 0), 'the flood to be served')
    assert.equal((await program.ask('GET /work')).text, 'working')
    await program.told('worked')
    assert.ok(wires.every((wire) => !wire.closed))
  })
}

test('turns is left out when stats() is compared or printed', async (t) => {
  const { app } = await serveApp(t, () => {})
  assert.deepEqual(Object.keys(app.stats().turns), ['javascript', 'io'])
  assert.ok(!Object.keys(app.stats()).includes('turns'))
})

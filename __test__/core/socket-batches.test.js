'use strict'
// Many sockets are read and written together, through io_uring where there is one.

const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { head, until } = require('../support/client')
const { noSignals, serveProgram } = require('../support/program')
const { seeded } = require('../support/random')

const ECHO = path.join(__dirname, 'programs/echo.js')
const post = (body) => head('POST /', { 'Content-Length': body.length }) + body
const bodiesIn = (text) => [...text.matchAll(/\r\n\r\n<([^>]*)>/g)].map(([, body]) => body)

/** The server finds all that `send` does in one turn. */
function whileStopped(program, send) {
  program.child.kill('SIGSTOP')
  send()
  program.child.kill('SIGCONT')
}

for (const [setting, env] of [
  ['by default', {}],
  ['without io_uring', { UV_USE_IO_URING: '0' }],
]) {
  test(`${setting}, each of a crowd gets its own replies, though others leave`, { skip: noSignals }, async (t) => {
    const program = await serveProgram(t, ECHO, { env })
    const random = seeded(5)
    let wires = await Promise.all(Array.from({ length: 200 }, program.connect))
    // A request of about 8 KiB just fills one read.
    const sizes = [1, 100, 8130, 8135, 8136, 8137, 8140, 20_000]
    for (let round = 0; round < 5; round++) {
      const bodies = wires.map((_, index) => `${round}.${index}`.padEnd(random.pick(sizes), random.pick('abc')))
      whileStopped(program, () => {
        for (const [index, wire] of wires.entries()) {
          wire.text = ''
          wire.send(post(bodies[index]))
          if (index % 20 === 7) wire.socket.resetAndDestroy()
        }
      })
      const staying = wires.filter((_, index) => index % 20 !== 7)
      await until(() => staying.every((wire) => wire.text.endsWith('>')))
      for (const wire of staying) assert.deepEqual(bodiesIn(wire.text), [bodies[wires.indexOf(wire)]])
      wires = staying
    }
    whileStopped(program, () => {
      for (const wire of wires) wire.socket.end()
    })
    await until(async () => (await program.ask('GET /stats')).json().connections === 1)
  })

  test(`${setting}, clients that fall behind get every reply whole and in order`, async (t) => {
    const program = await serveProgram(t, ECHO, { env })
    const wires = await Promise.all(Array.from({ length: 5 }, program.connect))
    const bodies = Array.from({ length: 1500 }, (_, index) => `${index}`.padEnd(6000, 'x'))
    for (const wire of wires) wire.send(bodies.map(post).join('')).socket.pause()
    let replies = 0
    await until(async () => {
      const [before, { responses }] = [replies, (await program.ask('GET /stats')).json()]
      replies = responses['2xx']
      return replies > 100 && replies === before + 1
    }, 'the server to stop writing')
    for (const wire of wires) wire.socket.resume()
    await until(() => wires.every((wire) => wire.text.length > 1500 * 6000 && wire.text.endsWith(`<${bodies.at(-1)}>`)))
    for (const wire of wires) assert.ok(bodiesIn(wire.text).join() === bodies.join())
  })
}

test('UV_USE_IO_URING=0 keeps the server from opening an io_uring', async (t) => {
  const program = await serveProgram(t, ECHO, { env: { UV_USE_IO_URING: '0' } })
  assert.equal((await program.told('listening')).rings, 0)
})

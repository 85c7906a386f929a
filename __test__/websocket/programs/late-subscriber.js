'use strict'
// Two threads take turns inside their handlers, so that no loop runs meanwhile. The main thread publishes
// three times, and the worker's socket is subscribed for the second alone.

const { getEnvironmentData, setEnvironmentData } = require('node:worker_threads')
const { App } = require('unode-rs')
const { setLeaderPolicy } = require('../../../lib/native')
const { tell } = require('../../support/program')

// Or an I/O thread would take over, and deliver each publication before the next is made.
setLeaderPolicy('javascript', 0)
const app = new App({ threads: 2 })
if (app.isPrimary) setEnvironmentData('step', new Int32Array(new SharedArrayBuffer(4)))
const step = getEnvironmentData('step')

function inTurn(number, action) {
  for (let now = Atomics.load(step, 0); now < number; now = Atomics.load(step, 0)) Atomics.wait(step, 0, now)
  action()
  Atomics.store(step, 0, number + 1)
  Atomics.notify(step, 0)
}

function publish(ws) {
  ws.subscribe('room')
  inTurn(1, () => app.publish('room', 'early'))
  inTurn(3, () => app.publish('room', 'due'))
  inTurn(5, () => app.publish('room', 'late'))
}

function subscribe(ws) {
  inTurn(0, () => {})
  inTurn(2, () => ws.subscribe('room'))
  inTurn(4, () => ws.unsubscribe('room'))
  inTurn(6, () => ws.send('done'))
}

app.websocket('/', {
  open: (ws) => ws.send(app.isPrimary ? 'main' : 'worker'),
  message: app.isPrimary ? publish : subscribe,
})
app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port }))

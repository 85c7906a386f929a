'use strict'
// The service, whose first six workers are terminated from outside once they are under load.

const { isMainThread } = require('node:worker_threads')
const { tell } = require('../../support/program')

let doomed = 0
if (isMainThread) {
  process.on('worker', (worker) => {
    if (doomed++ < 6) worker.once('message', () => worker.terminate().then(() => tell('terminated')))
  })
} else {
  let served = 0
  require('node:diagnostics_channel').subscribe('unode.request.start', () => {
    if (++served === 40) require('node:worker_threads').parentPort.postMessage('loaded')
  })
}
require('../../support/service')

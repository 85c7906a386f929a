'use strict'
// Loads the package in the threads that `steps` lists, in that order, and ends each as it says.

const { once } = require('node:events')
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads')
const { given, tell } = require('../../support/program')

async function serveOnce() {
  const { App } = require('unode-rs')
  const app = new App({ compression: true }).get('/', () => 'served '.repeat(10_000))
  const { url } = await app.listen({ port: 0, host: '127.0.0.1' })
  tell('served', { length: (await (await fetch(url)).text()).length })
  return app
}

async function work(ending) {
  if (ending === 'load only') return require('unode-rs')
  const app = await serveOnce()
  if (ending === 'close') await app.close()
  else if (ending === 'exit') process.exit()
  else parentPort.postMessage('end me')
}

async function run(step) {
  if (Array.isArray(step)) return Promise.all(step.map(run))
  if (step === 'main') return (await serveOnce()).close()
  const worker = new Worker(__filename, { workerData: step })
  worker.on('message', () => worker.terminate())
  await once(worker, 'exit')
}

async function main() {
  for (const step of given().steps) await run(step)
}

if (isMainThread) main()
else work(workerData)

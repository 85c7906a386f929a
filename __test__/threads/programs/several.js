'use strict'
// Apps with three threads, one thread and two threads, and one that only the main thread makes.

const { isMainThread, threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { tell } = require('../../support/program')

async function serve(name, threads) {
  const app = new App({ threads }).get('/', () => ({ name, thread: threadId }))
  app.get(`/close/${name}`, () => `${Boolean(app.close().then(() => tell('closed')))}`)
  tell(name, await app.listen({ port: 0, host: '127.0.0.1' }))
}

async function main() {
  tell('started')
  await serve('single', 1)
  if (isMainThread) await serve('private', 1)
  await serve('triple', 3)
  await serve('double', 2)
}

main()

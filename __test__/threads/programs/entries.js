'use strict'
// The same site on two threads, through the entry point that `given().name` names. SIGHUP closes it.

const { threadId } = require('node:worker_threads')
const { given, tell } = require('../../support/program')

const host = '127.0.0.1'
const engine = { threads: 2 }

/** The reply to a path, or a stray error, which is the end of a worker. */
async function answer(path, isPrimary) {
  if (path === '/wait') {
    tell('waiting')
    await new Promise((resolve) => setTimeout(resolve, 400))
  } else if (path === '/die') await new Promise(() => setImmediate(() => JSON.parse('{')))
  return JSON.stringify({ thread: threadId, isPrimary })
}

function listenAsNode(target) {
  const server = target.listen(0, host, () => tell('listening', server.address()))
  return server.on('close', () => tell('closed'))
}

const ENTRIES = {
  fetch() {
    const server = require('unode-rs/fetch').serve(
      {
        ...engine,
        bind: host,
        fetch: async (request) => new Response(await answer(new URL(request.url).pathname, server.isPrimary)),
        shutdown: () => tell('closed'),
      },
      (info) => tell('listening', info),
    )
    return server
  },
  http() {
    const handler = async (req, res) => res.end(await answer(req.url, server.isPrimary))
    const server = listenAsNode(require('unode-rs/http').createServer({ engine }, handler))
    return server
  },
  express() {
    const app = require('unode-rs/express')({ engine })
    return listenAsNode(app.use(async (req, res) => res.send(await answer(req.path, app.isPrimary))))
  },
}

const server = ENTRIES[given().name]()
process.on('SIGHUP', () => server.close())

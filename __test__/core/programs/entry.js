'use strict'
// Serves through one entry point, with compression, and tells of what its logger gets.

const fs = require('node:fs')
const { given, tell } = require('../../support/program')

const HOST = '127.0.0.1'
const logger = { info() {}, error: ({ code, message }) => tell('logged', { code, message }) }
// The drop-in entries have no logger of their own.
if (['http', 'express'].includes(given().entry)) console.error = logger.error
const engine = { compression: true }
const listening = ({ port }) => tell('listening', { port })
const taken = []

/** By path. Each gives the text of its reply. */
const actions = {
  '/starve'() {
    try {
      for (;;) taken.push(fs.openSync(__filename))
    } catch (error) {
      return error.code
    }
  },
  '/relieve'() {
    for (const descriptor of taken.splice(0)) fs.closeSync(descriptor)
    return 'relieved'
  },
  '/exit': () => 'last words '.repeat(given().repeats),
}

function answerInNodeStyle(req, res) {
  res.setHeader('Content-Type', 'text/plain')
  res.end(actions[req.url]())
  if (req.url === '/exit') process.exit(3)
}

const starts = {
  app() {
    const app = new (require('unode-rs').App)({ logger, ...engine })
    app.get('/*', (req, res) => {
      res.header('content-type', 'text/plain').end(actions[req.path]())
      if (req.path === '/exit') process.exit(3)
    })
    app.listen({ port: 0, host: HOST }, listening)
  },
  fetch() {
    const fetch = ({ url }) => {
      if (url.endsWith('/exit')) process.nextTick(process.exit, 3)
      return new Response(actions[new URL(url).pathname]())
    }
    require('unode-rs/fetch').serve({ fetch, port: 0, bind: HOST, log: logger, ...engine }, listening)
  },
  http() {
    const server = require('unode-rs/http').createServer({ engine }, answerInNodeStyle)
    server.listen(0, HOST, () => listening(server.address()))
  },
  express() {
    const app = require('unode-rs/express')({ engine }).use(answerInNodeStyle)
    const server = app.listen(0, HOST, () => listening(server.address()))
  },
}
starts[given().entry]()

'use strict'
// Serves a folder through one entry. A request for /starve takes every descriptor that is left.

const fs = require('node:fs')
const { given, tell } = require('../../support/program')

const { entry, folder } = given()
const listening = (port) => tell('listening', { port })

function starve() {
  try {
    for (;;) fs.openSync(__filename)
  } catch (error) {
    return error.code
  }
}

if (entry === 'app') {
  const { App, serveStatic } = require('unode-rs')
  new App()
    .get('/starve', starve)
    .get('/sent/:name', (req, res) => res.sendFile(req.params.name, { root: folder }))
    .get('/*', serveStatic(folder))
    .listen({ port: 0, host: '127.0.0.1' }, ({ port }) => listening(port))
} else if (entry === 'fetch') {
  const { serve, serveStatic } = require('unode-rs/fetch')
  const files = serveStatic(folder, { normalize: '/sent' })
  const fetch = (request) => (request.url.endsWith('/starve') ? new Response(starve()) : files(request))
  serve({ fetch, port: 0, bind: '127.0.0.1' })
    .listen()
    .then(({ port }) => listening(port))
} else {
  const express = require('unode-rs/express')
  const server = express()
    .set('env', 'test')
    .get('/starve', (_req, res) => res.send(starve()))
    .get('/sent/:name', (req, res) => res.sendFile(req.params.name, { root: folder }))
    .use(express.static(folder))
    .listen(0, '127.0.0.1', () => listening(server.address().port))
}

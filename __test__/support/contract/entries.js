'use strict'
// Each entry point behind one shape, and given TLS in the way that its own users give it.
//
// `start({ secure, http3, handle, folder, engine })` resolves to `{ port, server, close }`. It serves `folder` under
// /files, and gives any other request to `handle({ method, url, headers, body, signal })`, which
// resolves to `{ status, headers, cookies, body }`. Either body may be an async iterable.

const { once } = require('node:events')
const { Readable, pipeline } = require('node:stream')

const HOST = '127.0.0.1'
const ignore = () => {}
const isStream = (body) => body?.[Symbol.asyncIterator] !== undefined
const uwsNames = ({ keyFile, certFile }) => ({ key_file_name: keyFile, cert_file_name: certFile })

async function app({ secure, http3, handle, folder, engine }) {
  const { App, serveStatic } = require('unode-rs')
  const app = new App({ tls: secure?.files, http3, logger: { error: ignore }, ...engine })
  app.get('/files/*', serveStatic(folder, { normalize: '/files' }))
  app.all('/*', async (req, res) => {
    const query = req.getQuery()
    const url = `${req.protocol}://${req.getHeader('host')}${req.path}${query && `?${query}`}`
    const request = { method: req.method, url, headers: req.headers, body: req.stream(), signal: req.signal }
    const { status = 200, headers = {}, cookies, body } = await handle(request)
    // A stream that was taken is kept for its reader, even past the reply.
    request.body.destroy()
    res.status(status)
    for (const [name, value] of Object.entries(headers)) res.header(name, value)
    if (cookies) res.header('set-cookie', cookies)
    await (isStream(body) ? res.stream(body) : res.send(body))
  })
  const { port } = await app.listen({ port: 0, host: HOST })
  return { port, server: app, close: () => app.close() }
}

async function fetch({ secure, http3, handle, folder, engine }) {
  const { serve, serveStatic } = require('unode-rs/fetch')
  const { Hono } = require('hono')
  const hono = new Hono().use('/files/*', serveStatic(folder, { normalize: '/files' }))
  hono.all('*', async ({ req: { raw } }) => {
    const { method, url, signal } = raw
    const request = { method, url, headers: Object.fromEntries(raw.headers), body: raw.body ?? [], signal }
    const { status = 200, headers = {}, cookies = [], body = null } = await handle(request)
    const fields = [...Object.entries(headers), ...cookies.map((cookie) => ['set-cookie', cookie])]
    return new Response(isStream(body) ? Readable.toWeb(bytesOf(body)) : body, { status, headers: fields })
  })
  hono.onError((_error, context) => context.text('failed', 500))
  const quiet = { signals: false, handleUncaught: false, listen: false, log: { error: ignore, info: ignore } }
  const tls = secure && { ssl: true, http3, server: uwsNames(secure.files) }
  const server = serve({ fetch: hono.fetch, bind: HOST, port: 0, ...quiet, ...tls, ...engine })
  const { port } = await server.listen()
  return { port, server, close: () => server.close() }
}

const bytesOf = (pieces) => Readable.from(pieces, { objectMode: false })

async function answerInNodeStyle(handle, protocol, req, res) {
  const aborts = new AbortController()
  res.on('close', () => res.writableFinished || aborts.abort())
  const url = `${protocol}://${req.headers.host}${req.url}`
  try {
    const reply = await handle({ method: req.method, url, headers: req.headers, body: req, signal: aborts.signal })
    res.statusCode = reply.status ?? 200
    for (const [name, value] of Object.entries(reply.headers ?? {})) res.setHeader(name, value)
    if (reply.cookies) res.setHeader('Set-Cookie', reply.cookies)
    if (isStream(reply.body)) pipeline(bytesOf(reply.body), res, ignore)
    else res.end(reply.body)
  } catch {
    res.writeHead(500).end()
  }
}

async function listening(server) {
  await once(server, 'listening')
  return { port: server.address().port, server, close: () => new Promise((resolve) => server.close(resolve)) }
}

function http({ secure, http3, handle, folder, engine }) {
  const files = require('express').static(folder)
  const listener = (req, res) => {
    if (!req.url.startsWith('/files/'))
      return answerInNodeStyle(handle, req.socket.encrypted ? 'https' : 'http', req, res)
    req.url = req.url.slice('/files'.length)
    files(req, res, () => res.writeHead(404).end())
  }
  const { createServer } = require(secure ? 'unode-rs/https' : 'unode-rs/http')
  return listening(createServer({ ...secure?.pem, engine: { http3, ...engine } }, listener).listen(0, HOST))
}

function express({ secure, http3, handle, folder, engine }) {
  const express = require('unode-rs/express')
  const app = express({ ...(secure && { uwsOptions: uwsNames(secure.files), http3 }), engine })
  app.use('/files', express.static(folder))
  app.use((req, res) => answerInNodeStyle(handle, req.secure && req.protocol === 'https' ? 'https' : 'http', req, res))
  return listening(app.listen(0, HOST))
}

module.exports = { app, fetch, http, express }

'use strict'
// A notes service with a page of its own. PORT, HOST, PASSWORD and ALLOWED_ORIGIN configure it.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { App, HttpError, Router, accessLog, cors, serveStatic } = require('unode-rs')
const { requireToken, signIn } = require('./auth')
const { subscribe } = require('./events')
const { notes } = require('./notes')
const { uploads } = require('./uploads')

const { PORT = 3000, HOST = '127.0.0.1', PASSWORD = 'unode', ALLOWED_ORIGIN = 'http://localhost:5173' } = process.env
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-uploads-'))

const api = new Router()
  .use(requireToken)
  .group('/notes', notes)
  .group('/files', uploads(folder))
  .get('/events', subscribe)
  // Or the page would be the answer to a mistyped call.
  .get('/*', () => {
    throw new HttpError(404)
  })

new App({ shutdown: { hooks: [() => fs.promises.rm(folder, { recursive: true })] } })
  .use(accessLog(), cors({ origin: ALLOWED_ORIGIN, credentials: true }))
  .post('/session', signIn(PASSWORD))
  .group('/api', api)
  .get('/*', serveStatic(path.join(__dirname, 'public'), { fallback: 'index.html' }))
  .listen({ port: PORT, host: HOST }, ({ url }) => {
    console.log(`Listening on ${url}`)
    if (!process.env.PASSWORD) console.log(`The password is "${PASSWORD}"`)
  })

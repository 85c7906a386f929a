'use strict'
// The service, apart from listening, so that a test can call it with `app.request()`.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { App, HttpError, Router, accessLog, apiDocs, cors, requestId, secureHeaders, serveStatic } = require('unode-rs')
const { auth, session } = require('./auth')
const { subscribe } = require('./events')
const { notes } = require('./notes')
const { UPLOAD_FORM, uploads } = require('./uploads')

const ABOUT = {
  info: { title: 'Notes', version: '1', description: 'Sign in first. The browser then sends the token as a cookie.' },
  components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  security: [{ token: [] }],
  paths: { '/api/files': { post: { requestBody: UPLOAD_FORM } } },
}

/** @param {{ password: string, allowedOrigin: string }} settings */
function createApp({ password, allowedOrigin }) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-uploads-'))

  const api = new Router()
    .use(auth)
    .group('/notes', notes)
    .group('/files', uploads(folder))
    .get('/events', { hidden: true }, subscribe)
    // Or the page would be the answer to a mistyped call.
    .notFound(() => new HttpError(404))

  return new App({ shutdown: true })
    .use(requestId(), accessLog(), cors({ origin: allowedOrigin, credentials: true }))
    .use(secureHeaders({ contentSecurityPolicy: "default-src 'self'; img-src 'self' data:" }))
    .group('/session', session(password))
    .group('/api', api)
    .get('/docs/*', apiDocs(ABOUT))
    .get('/*', serveStatic(path.join(__dirname, 'public'), { fallback: 'index.html' }))
    .onClose(() => fs.promises.rm(folder, { recursive: true }))
}

module.exports = { createApp }

'use strict'
// `apiDocs()`: the OpenAPI document, and Swagger UI to try it. The page loads nothing from another host.

const { dirname } = require('node:path')
const { codedError, invalidArgument } = require('../../core/errors')
const { kContext } = require('../symbols')

/**
 * Only the keys are used. The functions are for tracers such as `@vercel/nft`, which copy what a literal names.
 * Their second argument keeps bundlers from taking the files in.
 */
const ASSETS = {
  'swagger-ui.css': () => require.resolve('swagger-ui-dist/swagger-ui.css', {}),
  'swagger-ui-bundle.js': () => require.resolve('swagger-ui-dist/swagger-ui-bundle.js', {}),
  'favicon-32x32.png': () => require.resolve('swagger-ui-dist/favicon-32x32.png', {}),
  'oauth2-redirect.html': () => require.resolve('swagger-ui-dist/oauth2-redirect.html', {}),
  'oauth2-redirect.js': () => require.resolve('swagger-ui-dist/oauth2-redirect.js', {}),
}
/** The page's own, since the App's may forbid what it needs. `servers` may send requests anywhere. */
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; connect-src *; frame-ancestors 'self'"
/** With a `validatorUrl`, Swagger UI would tell an outside service where the document is. */
const START = `SwaggerUIBundle({
  url: new URL('openapi.json', document.currentScript.src).href,
  oauth2RedirectUrl: new URL('oauth2-redirect.html', document.currentScript.src).href,
  dom_id: '#api',
  deepLinking: true,
  validatorUrl: null,
})
`

/** @type {WeakSet<Function>} */
const handlers = new WeakSet()

/** @param {Function} handler */
const isApiDocs = (handler) => handlers.has(handler)

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (unsafe) => `&#${unsafe.charCodeAt(0)};`)

/** @param {string} title */
const pageFor = (title) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<link rel="icon" href="favicon-32x32.png">
<link rel="stylesheet" href="swagger-ui.css">
<div id="api"></div>
<script src="swagger-ui-bundle.js"></script>
<script src="start.js"></script>
</html>
`

/** A linked or bundled unode-rs does not lie beside its peers, so the program's own folders are tried too. */
function findSwaggerUi() {
  try {
    const paths = [__dirname, dirname(process.argv[1] ?? '.'), process.cwd()]
    return dirname(require.resolve('swagger-ui-dist/package.json', { paths }))
  } catch (cause) {
    throw codedError('UNODE_SWAGGER_UI_MISSING', 'apiDocs() needs Swagger UI: npm install swagger-ui-dist', { cause })
  }
}

/**
 * @param {import('../../../index').OpenApiBase} [base]
 * @returns {import('../request-context').Handler}
 */
function apiDocs(base = {}) {
  require('./document').checkBase(base)
  const root = findSwaggerUi()
  const page = pageFor(String(base.info?.title ?? 'API'))
  /** Routes are only ever added, so their count tells whether it is current. @type {WeakMap<object, { count: number, document: Promise<unknown> }>} */
  const built = new WeakMap()

  /** @param {import('../request-context').AppState} app */
  function documentOf(app) {
    const routes = app.routes()
    if (built.get(app)?.count !== routes.length) {
      built.set(app, { count: routes.length, document: require('./document').buildDocument(routes, base, app.log) })
    }
    return built.get(app)?.document
  }

  /** @type {import('../request-context').Handler} */
  const handler = (req, res, next) => {
    const { app, route } = req[kContext]
    const name = req.params['*']
    if (route?.isAlias) return res.redirect(`./${req.path.slice(req.path.lastIndexOf('/') + 1)}/`)
    if (name === undefined) throw invalidArgument("apiDocs() needs a wildcard route, as in get('/docs/*', apiDocs())")
    res.header('content-security-policy', POLICY)
    if (name === '') return res.header('content-type', 'text/html; charset=utf-8').send(page)
    if (name === 'start.js') return res.header('content-type', 'text/javascript; charset=utf-8').send(START)
    if (name === 'openapi.json') return documentOf(app)
    return Object.hasOwn(ASSETS, name) ? res.sendFile(name, { root }) : next()
  }
  handlers.add(handler)
  return handler
}

module.exports = { apiDocs, isApiDocs }

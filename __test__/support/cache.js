'use strict'
// What the tests of the reply cache share.

const { serveApp } = require('./app')

const SHARED = { 'cache-control': 's-maxage=600' }

/** The headers of a reply that is stale as soon as it is given, so that no test has to wait. */
const stale = (directives) => ({ 'cache-control': `s-maxage=5, ${directives}`, age: '10' })

const isHit = ({ headers }) => /^unode-rs; hit/.test(headers['cache-status'])

/**
 * An App with a cache, whose one handler sends what `reply(request, run)` resolves to: `{ status, headers, body }`.
 * The body is by default the number of that run, and `runs` lists the requests.
 */
async function serveCached(t, reply = () => ({}), options) {
  const runs = []
  const handle = async (req, res) => {
    const request = { method: req.method, path: req.path, query: req.getQuery(), headers: req.headers }
    const run = runs.push(request)
    const { status = 200, headers = SHARED, body = String(run) } = await reply(request, run)
    res.status(status)
    for (const [name, value] of Object.entries(headers)) res.header(name, value)
    await (body[Symbol.asyncIterator] ? res.stream(body) : res.send(body))
  }
  const served = await serveApp(t, (app) => app.all('/*', handle), { cache: true, ...options })
  return { ...served, runs, get: (path, headers) => served.ask(`GET ${path}`, { headers }) }
}

module.exports = { SHARED, stale, isHit, serveCached }

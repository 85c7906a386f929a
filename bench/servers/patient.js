'use strict'
// A greeting through the module that ENTRY names, on a server that keeps idle connections for over a minute.

const { port, host, greeting } = require('./work')

const { ENTRY = 'unode-rs', THREADS = 1 } = process.env
const entry = require(ENTRY)

if (entry.App) new entry.App({ threads: Number(THREADS) }).get('/', greeting).listen({ port, host })
else if (entry.serve) entry.serve({ port, bind: host, fetch: () => new Response(greeting()) }, () => {})
else {
  /** @type {import('node:http').RequestListener} */
  const handler = (_req, res) => res.end(greeting())
  entry.createServer({ keepAliveTimeout: 72_000 }, handler).listen(port, host)
}

'use strict'
// The framework that FRAMEWORK names, behind the `serve` of unode-rs or of the peer that PEER names.

const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const { PEER, FRAMEWORK } = process.env
const health = () => new Response(null, { status: greeting() ? 200 : 500 })

const frameworks = {
  hono: () =>
    new (peer('hono').Hono)()
      .get('/health', health)
      .get('/shops/:shop/orders/:order', (c) => c.json({ ...c.req.param(), view: c.req.query('view') })),
  h3: () => new (peer('h3').H3)().get('/health', health),
  elysia: () => new (peer('elysia').Elysia)().get('/health', health),
}

const adapter = PEER ? peer(PEER) : require('unode-rs/fetch')
// The other adapters put their light Response in place by themselves; srvx leaves that to its user.
if (adapter.FastResponse) globalThis.Response = adapter.FastResponse
adapter.serve({ fetch: frameworks[FRAMEWORK]().fetch, port, hostname: host, bind: host })

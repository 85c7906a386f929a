'use strict'
// Apollo's drain plugin, which follows each socket from `connection` to `close`.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { ApolloServer } = require('@apollo/server')
const { ApolloServerPluginDrainHttpServer } = require('@apollo/server/plugin/drainHttpServer')
const disabled = require('@apollo/server/plugin/disabled')
const { expressMiddleware } = require('@as-integrations/express5')
const { connect, gate, head, until } = require('../../support/client')
const { likeNode } = require('./sides')

function query(field) {
  const body = JSON.stringify({ query: `{ ${field} }` })
  return head('POST /', { 'Content-Type': 'application/json', 'Content-Length': body.length }) + body
}

async function serveApollo({ express, serve }, slow, stopGracePeriodMillis) {
  const app = express()
  const served = await serve(app)
  const apollo = new ApolloServer({
    typeDefs: 'type Query { quick: String, slow: String }',
    resolvers: { Query: { quick: () => 'soon', slow } },
    stopOnTerminationSignals: false,
    plugins: [
      ApolloServerPluginDrainHttpServer({ httpServer: served.server, stopGracePeriodMillis }),
      disabled.ApolloServerPluginUsageReportingDisabled(),
      disabled.ApolloServerPluginSchemaReportingDisabled(),
    ],
  })
  await apollo.start()
  app.use(express.json(), expressMiddleware(apollo))
  return { ...served, apollo }
}

test('stopping closes idle connections, and lets a query in flight finish', async (t) => {
  const outcome = await likeNode(t, async (side) => {
    const [started, release] = [gate(), gate()]
    const { apollo, server, port } = await serveApollo(side, () => started.open() ?? release, 60_000)
    const [idle, busy] = [await connect(t, port), await connect(t, port)]
    await idle.send(query('quick')).received('soon')
    busy.send(query('slow'))
    await started
    const stopped = apollo.stop()
    await until(() => idle.closed)
    const wasOpen = !busy.closed
    release.open('at last')
    await stopped
    return { wasOpen, listening: server.listening, body: (await busy.ended()).split('\r\n\r\n')[1] }
  })
  assert.deepEqual(outcome, { wasOpen: true, listening: false, body: '{"data":{"slow":"at last"}}\n' })
})

test('after the grace period, a query that hangs is cut off', async (t) => {
  const outcome = await likeNode(t, async (side) => {
    const started = gate()
    const { apollo, port } = await serveApollo(side, () => started.open() ?? gate(), 50)
    const busy = (await connect(t, port)).send(query('slow'))
    await started
    await apollo.stop()
    return busy.ended()
  })
  assert.equal(outcome, '')
})

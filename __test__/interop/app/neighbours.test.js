'use strict'
// Fetch frameworks, a logger and a test runner.

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const path = require('node:path')
const { test } = require('node:test')
const { z } = require('zod')
const { accessLog, requestId } = require('../../..')
const { serveApp } = require('../../support/app')
const { gate, until } = require('../../support/client')

test('tRPC mounts in one line, with batches that stream', async (t) => {
  const { initTRPC } = require('@trpc/server')
  const { fetchRequestHandler } = require('@trpc/server/adapters/fetch')
  const { createTRPCClient, httpBatchStreamLink } = require('@trpc/client')
  const release = gate()
  const { router: define, procedure } = initTRPC.create()
  const router = define({
    double: procedure.input(z.number()).mutation(({ input }) => 2 * input),
    slow: procedure.mutation(() => release),
  })
  const { url } = await serveApp(t, (app) =>
    app.all('/trpc/*', (req) => fetchRequestHandler({ endpoint: '/trpc', req: req.toRequest(), router })),
  )
  const client = createTRPCClient({ links: [httpBatchStreamLink({ url: `${url}/trpc` })] })
  const slow = client.slow.mutate()
  assert.equal(await client.double.mutate(21), 42)
  release.open('at last')
  assert.equal(await slow, 'at last')
  await assert.rejects(client.double.mutate('text'), (error) => error.data.httpStatus === 400)
})

test('GraphQL Yoga mounts in one line, and a departure ends its subscription', async (t) => {
  const { Repeater, createSchema, createYoga } = require('graphql-yoga')
  const stopped = gate()
  const subscribe = () => new Repeater((push, stop) => Promise.all([push({ tick: 1 }), stop.then(stopped.open)]))
  const schema = createSchema({
    typeDefs: 'type Query { greet(name: String!): String } type Subscription { tick: Int }',
    resolvers: { Query: { greet: (_, { name }) => `Hello ${name}` }, Subscription: { tick: { subscribe } } },
  })
  const yoga = createYoga({ schema, graphiql: false })
  const { app, logged } = await serveApp(t, (app) => app.all('/graphql', (req) => yoga.fetch(req.toRequest())))
  const ask = (query, headers) => app.request('/graphql', { method: 'POST', headers, body: { query } })
  assert.deepEqual(await (await ask('{ greet(name: "Zoë") }')).json(), { data: { greet: 'Hello Zoë' } })
  let text = ''
  for await (const piece of (await ask('subscription { tick }', { accept: 'text/event-stream' })).body) {
    text += Buffer.from(piece)
    if (text.includes('"tick":1')) break
  }
  await stopped
  assert.deepEqual(logged, [])
})

test('pino gets an error with its stack and its request as fields, and the other lines', async (t) => {
  const lines = []
  const logger = require('pino')({}, { write: (line) => lines.push(JSON.parse(line)) })
  const routes = (app) => app.use(accessLog(), requestId()).get('/notes/:id', () => new Error('no disk'))
  const { ask } = await serveApp(t, routes, { logger })
  const id = (await ask('GET /notes/7')).headers['x-request-id']
  await until(() => lines.length === 2)
  const [{ level, msg, method, route, requestId: loggedId, err }, access] = lines
  assert.deepEqual([level, msg, method, route, loggedId], [50, 'no disk', 'GET', '/notes/:id', id])
  assert.match(err.stack, /neighbours\.test\.js/)
  assert.match(access.msg, new RegExp(`GET /notes/7 500 \\S+ ${id}$`))
})

for (const pool of ['forks', 'threads']) {
  test(`app.request() works under vitest, in its ${pool}`, () => {
    const vitest = path.join(path.dirname(require.resolve('vitest/package.json')), 'vitest.mjs')
    const args = [vitest, 'run', `--pool=${pool}`, '--no-cache', '--reporter=tap-flat']
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: path.join(__dirname, 'vitest') })
    assert.deepEqual([status, String(stdout).match(/^ok /gm)?.length], [0, 2], `${stdout}${stderr}`)
  })
}

'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { ask, until } = require('../support/client')
const { noSignals, runProgram } = require('../support/program')

const TRACE_ID = '0af7651916cd43dd8448eb211c80319c'
const CALLER_ID = 'b7ad6b7169203331'

test('the OpenTelemetry example continues a trace, nests spans and records errors, on both threads', {
  skip: noSignals,
}, async (t) => {
  const example = runProgram(t, require.resolve('../../examples/tracing/server'), { env: { PORT: '0' } })
  const [, port] = await until(() => /Listening on .*:(\d+)/.exec(example.output))
  await ask(port, 'GET /orders/7', { headers: { traceparent: `00-${TRACE_ID}-${CALLER_ID}-01` } })
  await ask(port, 'GET /orders/x')
  example.child.kill('SIGTERM')
  assert.equal((await example.ended()).code, 0)

  const spans = example.output.match(/^\{"name".*/gm).map((line) => JSON.parse(line))
  const [served, failed] = ['/orders/7', '/orders/x'].map((path) =>
    spans.find((span) => span.attributes['url.path'] === path),
  )
  assert.deepEqual([served.name, served.traceId, served.parentId], ['GET /orders/:id', TRACE_ID, CALLER_ID])
  assert.deepEqual([served.attributes['http.response.status_code'], served.status.code], [200, 0])
  assert.deepEqual([failed.attributes['http.response.status_code'], failed.status.code], [500, 2])
  assert.equal(failed.events[0].attributes['exception.message'], 'The store refused the query')
  const parents = spans.filter(({ name }) => name === 'load order').map(({ parentId }) => parentId)
  assert.deepEqual(parents.sort(), [served.spanId, failed.spanId].sort())
})

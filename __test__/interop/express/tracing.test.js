'use strict'
// OpenTelemetry wraps Express's layers as they are made. Spans stay in memory.

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { context, trace } = require('@opentelemetry/api')
const { AsyncLocalStorageContextManager } = require('@opentelemetry/context-async-hooks')
const { ExpressInstrumentation } = require('@opentelemetry/instrumentation-express')
const { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-base')
const { until } = require('../../support/client')
const { build, serve } = require('../../support/express')

const exporter = new InMemorySpanExporter()
const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] })
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())
new ExpressInstrumentation().setTracerProvider(provider)

// As in a migrated program, nothing but our entry has loaded Express by the time it is traced.
const ours = require('../../../lib/express')

function setUp(app, express) {
  const notes = express.Router().post('/:id', (req, res) => res.json({ body: req.body, stack: new Error().stack }))
  app.use(express.json(), express.static(__dirname)).use('/notes', notes)
}

async function spansOf(t, express) {
  exporter.reset()
  const app = build(express, setUp)
  const { server, ask } = await serve(t, app)
  server.removeAllListeners('request').on('request', (req, res) => {
    const span = provider.getTracer('test').startSpan('request')
    res.on('close', () => setImmediate(() => span.end()))
    context.with(trace.setSpan(context.active(), span), () => app(req, res))
  })
  const reply = await ask('POST /notes/7', { headers: { 'Content-Type': 'application/json' }, body: '[1]' })
  await until(() => exporter.getFinishedSpans().at(-1)?.name === 'request')
  const spans = exporter.getFinishedSpans()
  const nameOf = (id) => spans.find((span) => span.spanContext().spanId === id)?.name
  const described = spans.map(({ name, attributes, parentSpanContext }) => ({
    name,
    attributes,
    parent: nameOf(parentSpanContext?.spanId),
  }))
  return { ...reply.json(), spans: described.sort((a, b) => a.name.localeCompare(b.name)) }
}

test('OpenTelemetry records the same spans under our dispatch', async (t) => {
  Error.stackTraceLimit = 100
  const actual = await spansOf(t, ours)
  const expected = await spansOf(t, require('express'))
  assert.deepEqual([actual.body, actual.spans], [expected.body, expected.spans])
  assert.ok(actual.spans.some(({ attributes }) => attributes['http.route'] === '/notes/:id'))
  assert.match(actual.stack, /Walk\.advance/)
})
